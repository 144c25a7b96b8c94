package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxLearnt bounds the values that a masker learns, as each costs a pass over every text.
const maxLearnt = 2000

// A Masker also masks what other texts have shown to be a credential, where nothing else shows it:
// in the output of a command that prints one, and where an agent repeats it. The zero Masker knows none.
type Masker struct {
	// learnt says of each value whether it is [Distinctive]. Another is masked only where it is a whole free text.
	learnt map[string]bool
}

// Learn reads a text for its credentials.
func (m *Masker) Learn(text string) {
	m.learnFrom(text)
	if plain, from := unescape(text, jsonEscape); from != nil {
		m.learnFrom(plain)
	}
}

func (m *Masker) learnFrom(text string) {
	for _, found := range append(ByFormat(text), ByPlace(text)...) {
		if value := text[found.Start:found.End]; Distinctive(value) && !strings.Contains(value, "[secret:") {
			m.add(value)
		}
	}
}

// LearnOutput learns the credentials that a command prints without their names.
func (m *Masker) LearnOutput(command, output string) {
	for _, found := range Printed(command, output) {
		m.add(output[found.Start:found.End])
	}
}

// HasLearnt reports whether it knows any credential.
func (m *Masker) HasLearnt() bool { return len(m.learnt) > 0 }

// add also learns what a value encodes, as that of a Kubernetes Secret does.
func (m *Masker) add(value string) {
	if len(m.learnt) >= maxLearnt {
		return
	}
	if m.learnt == nil {
		m.learnt = map[string]bool{}
	}
	m.learnt[value] = Distinctive(value)
	if plain := strings.TrimSpace(FromBase64(strings.TrimRight(value, "="))); Distinctive(plain) {
		m.learnt[plain] = true
	}
}

func (m *Masker) findLearnt(text string, freeText bool) (all []Found) {
	for value, distinctive := range m.learnt {
		if !distinctive && (!freeText || strings.TrimSpace(text) != value) {
			continue
		}
		for i := range ascii.Places(text, value) {
			all = append(all, Found{i, i + len(value), KindNamed})
		}
	}
	return all
}
