package secrets

// MaskText is like [MaskNative] for one text, which need not be a record.
func MaskText(text string) string { return string(MaskNative([]byte(text))) }

// MaskName is like [MaskText] for a name or an id, which is not masked for looking random.
func MaskName(name string) string {
	masked := []byte(name)
	for _, found := range suspects(name, false, MaxDecodings) {
		fill(masked[found.Start:found.End])
	}
	return string(masked)
}
