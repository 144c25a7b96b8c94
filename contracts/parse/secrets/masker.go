package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxLearnt bounds the values that a masker learns, as each costs a pass over every text.
const maxLearnt = 2000

// A Masker masks credentials, also where only another text has shown them to be credentials: in the output of a command that
// prints one, and where an agent repeats one. The zero Masker has learnt none, and is ready to use.
type Masker struct {
	// learnt maps each value to whether it [IsDistinctive]. A value that is not is masked only where it makes up a whole free text.
	learnt map[string]bool
}

// Learn remembers the credentials in a text.
func (m *Masker) Learn(text string) {
	m.learnFrom(text)
	if plain, offsets := unescape(text, jsonEscape); offsets != nil {
		m.learnFrom(plain)
	}
}

func (m *Masker) learnFrom(text string) {
	t := ascii.NewText(text)
	for _, found := range append(ByFormat(t), ByContext(t)...) {
		if value := text[found.Start:found.End]; IsDistinctive(value) && !strings.Contains(value, "[secret:") {
			m.add(value)
		}
	}
}

// LearnOutput learns the credentials that a command prints without their names.
func (m *Masker) LearnOutput(command, output string) {
	for _, found := range ByCommand(command, output) {
		m.add(output[found.Start:found.End])
	}
}

// LearnAll learns what another masker has. It copies the values, so that they do not keep the texts that they came from in memory.
func (m *Masker) LearnAll(other *Masker) {
	if m.learnt == nil {
		m.learnt = map[string]bool{}
	}
	for value, distinctive := range other.learnt {
		m.learnt[strings.Clone(value)] = distinctive
	}
}

// HasLearnt reports whether the masker has learnt any credential.
func (m *Masker) HasLearnt() bool { return len(m.learnt) > 0 }

// add remembers a value. If the value is base64, as in a Kubernetes Secret, it also remembers the decoded text.
func (m *Masker) add(value string) {
	if len(m.learnt) >= maxLearnt {
		return
	}
	if m.learnt == nil {
		m.learnt = map[string]bool{}
	}
	m.learnt[value] = IsDistinctive(value)
	if plain := strings.TrimSpace(FromBase64(strings.TrimRight(value, "="))); IsDistinctive(plain) {
		m.learnt[plain] = true
	}
}

func (m *Masker) findLearnt(text string, freeText bool) (all []Match) {
	hasCut := len(m.learnt) > 0 && strings.Contains(text, ellipsis)
	for value, distinctive := range m.learnt {
		if !distinctive && (!freeText || strings.TrimSpace(text) != value) {
			continue
		}
		for i := range ascii.Indexes(text, value) {
			all = append(all, Match{i, i + len(value), KindNamed})
		}
		if hasCut && distinctive {
			all = append(all, findCutParts(text, value)...)
		}
	}
	return all
}

const (
	// ellipsis stands where a title, an excerpt or a long text was cut, which happens before any masker has learnt a credential.
	ellipsis = "…"
	// minCutPart is the fewest bytes by which a part of a credential is recognised.
	minCutPart = 4
)

// findCutParts finds the start of a value before an ellipsis, and its end after a line that is one.
func findCutParts(text, value string) (all []Match) {
	if len(value) <= minCutPart {
		return nil
	}
	for start := range ascii.Indexes(text, value[:minCutPart]) {
		part, _, isCut := strings.Cut(text[start:min(start+len(value)+len(ellipsis), len(text))], ellipsis)
		part = strings.TrimSuffix(part, "\n")
		if isCut && strings.HasPrefix(value, part) {
			all = append(all, Match{start, start + len(part), KindNamed})
		}
	}
	const cutLine = ellipsis + "\n"
	for i := range ascii.Indexes(text, value[len(value)-minCutPart:]) {
		end := i + minCutPart
		_, part, isCut := strings.Cut(text[max(end-len(value)-len(cutLine), 0):end], cutLine)
		if isCut && strings.HasSuffix(value, part) {
			all = append(all, Match{end - len(part), end, KindNamed})
		}
	}
	return all
}
