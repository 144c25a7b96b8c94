package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

const (
	dashes = "-----"
	// The bytes that may come before a key's first line (the headers of an
	// encrypted key), and between two lines (numbers, quotes, indentation).
	maxKeyHeaders = 160
	maxKeyGap     = 64
)

// matchPrivateKey finds a PEM or PGP private key, also when it is quoted,
// numbered or cut short. A header without key material is code or prose.
func matchPrivateKey(text string, start, end int) span {
	start++ // past the dash that the anchor starts with
	if !strings.HasSuffix(text[:start], dashes) {
		return span{}
	}
	label, _, ok := strings.Cut(ascii.Window(text, end, 48), dashes)
	if !ok || !strings.Contains(label, "PRIVATE KEY") {
		return span{}
	}
	key := span{start: start - len(dashes)}
	i := end + len(label) + len(dashes)
	for limit := i + maxKeyHeaders; i < min(limit, len(text)) && !strings.HasPrefix(text[i:], dashes); {
		to := base64Std.End(text, i)
		run := text[i:to]
		if key.kind == "" && keyMaterial(run) || key.kind != "" && len(run) >= 16 {
			key.end, key.kind, limit = to, "private-key", to+maxKeyGap
		}
		i = max(to, i+1)
	}
	if footer := dashes + "END " + label + dashes; key.kind != "" && strings.HasPrefix(text[i:], footer) {
		key.end = i + len(footer)
	}
	return key
}

func keyMaterial(run string) bool {
	return len(run) >= 24 && !filler(run) && (len(run) >= 48 || generated(run))
}
