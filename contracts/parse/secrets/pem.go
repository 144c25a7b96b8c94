package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

const (
	dashes = "-----"
	// maxKeyHeaders is how many bytes may come before a key's first line, such as the headers of an encrypted key.
	maxKeyHeaders = 160
	// maxKeyGap is how many bytes may come between two lines, such as line numbers, quotes and indentation.
	maxKeyGap = 64
)

// matchPrivateKey finds a PEM or PGP private key, also when it is quoted,
// numbered or truncated. A header without key material is code or prose.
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
		if key.kind == "" && isKeyMaterial(run) || key.kind != "" && len(run) >= 16 {
			key.end = to
			key.kind = "private-key"
			limit = to + maxKeyGap
		}
		i = max(to, i+1)
	}
	if footer := dashes + "END " + label + dashes; key.kind != "" && strings.HasPrefix(text[i:], footer) {
		key.end = i + len(footer)
	}
	return key
}

func isKeyMaterial(run string) bool {
	return len(run) >= 24 && !isFiller(run) && (len(run) >= 48 || looksGenerated(run))
}
