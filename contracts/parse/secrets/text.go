package secrets

import "strings"

// Text is like [Masker.Native] for one text, which need not be a record.
func (m *Masker) Text(text string) string { return withMarks(m.Native([]byte(text)), text) }

// Name is like [Masker.Text] for a name or an id, which is not masked for looking random.
func (m *Masker) Name(name string) string {
	masked := []byte(name)
	for _, found := range m.suspects(name, false, MaxDecodings) {
		fill(masked[found.Start:found.End])
	}
	return withMarks(masked, name)
}

var markPattern = lazy(`\[secret:[a-z0-9-]{1,40}\]`)

// withMarks puts back what [Mask] has left in a text, as that says which kind of credential was there.
func withMarks(masked []byte, text string) string {
	if strings.Contains(text, "[secret:") {
		for _, at := range markPattern().FindAllStringIndex(text, -1) {
			copy(masked[at[0]:], text[at[0]:at[1]])
		}
	}
	return string(masked)
}
