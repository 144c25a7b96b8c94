package secrets

import "strings"

// Text is like [Masker.Native] for one text, which need not be a record.
func (m *Masker) Text(text string) string { return restoreMarkers(m.Native([]byte(text)), text) }

// Name is like [Masker.Text] for a name or an id, which is not masked for looking random.
func (m *Masker) Name(name string) string {
	masked := []byte(name)
	for _, found := range m.findAll(name, false, MaxDecodings) {
		overwrite(masked[found.Start:found.End])
	}
	return restoreMarkers(masked, name)
}

// DependsOnLearning reports false only if [Masker.Name] gives the same for a name whatever the masker has learnt. Such a name, like
// "main" or "develop", is too short to hold a value that [IsDistinctive].
func DependsOnLearning(name string) bool { return len(name) >= 8 || !lower.All(name) }

var markerPattern = lazy(`\[secret:[a-z0-9-]{1,40}\]`)

// restoreMarkers puts back the [secret:kind] markers that [Mask] had left in the
// text, as they say which kind of credential was there.
func restoreMarkers(masked []byte, text string) string {
	if strings.Contains(text, "[secret:") {
		for _, at := range markerPattern().FindAllStringIndex(text, -1) {
			copy(masked[at[0]:], text[at[0]:at[1]])
		}
	}
	return string(masked)
}
