package secrets

import "strings"

// MaskText is like [MaskNative] for one text, which need not be a record.
func MaskText(text string) string { return withMarks(MaskNative([]byte(text)), text) }

// MaskName is like [MaskText] for a name or an id, which is not masked for looking random.
func MaskName(name string) string {
	masked := []byte(name)
	for _, found := range suspects(name, false, MaxDecodings) {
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
