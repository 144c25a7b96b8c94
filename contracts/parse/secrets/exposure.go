package secrets

import "strings"

// Exposure is a credential's value that looks real.
type Exposure struct {
	Kind string
	// Context is the start of the value's line, up to and including the value's mask.
	Context string
}

const (
	maxExposures = 4
	maxContext   = 80
	// minEntropyLength is the length from which a random value can be told from a password that a person made up.
	minEntropyLength = 12
)

// publicNames are parts of the names of keys that are meant to reach a browser.
var publicNames = []string{"PUBLIC", "PUBLISHABLE", "ANON", "VITE_", "REACT_APP_", "FIREBASE", "POSTHOG", "SITE_KEY", "SITE_VERIFICATION"}

// Exposures returns the first few values in a text that have a provider's format or real entropy,
// and are neither made up nor public by design. [Mask] removes more than these.
func Exposures(text string) (all []Exposure) {
	for found := nextMatch(text, 0); found.kind != ""; found = nextMatch(text, found.end) {
		lineStart := strings.LastIndexByte(text[:found.start], '\n') + 1
		before := text[max(lineStart, found.start-maxInspected*4):found.start]
		if !looksReal(text, found) || isPublic(before[max(len(before)-maxContext, 0):]) {
			continue
		}
		context, _ := Mask(before)
		context = strings.ToValidUTF8(context[max(len(context)-maxContext, 0):], "")
		all = append(all, Exposure{found.kind, strings.TrimLeft(context, " \t") + "[secret:" + found.kind + "]"})
		if len(all) == maxExposures {
			break
		}
	}
	return all
}

func looksReal(text string, found span) bool {
	value := text[found.start:found.end]
	switch {
	case isMadeUp(value):
		return false
	case strings.HasPrefix(value, dashes), strings.HasPrefix(value, "eyJ"):
		return true
	case formatAt(text, found.start) != "":
		// A provider's prefix before hyphenated words is a person's imitation.
		return looksGenerated(value) || !strings.ContainsAny(value[max(len(value)-16, 0):], "-_")
	case !isAssigned(text[max(found.start-maxContext, 0):found.start]):
		return false
	}
	return looksGenerated(value) || len(value) >= minEntropyLength && randomness(value) >= max(4, len(value)/4)
}

// isAssigned reports whether the text before a value assigns it to a name or an option, and does not merely mention a name.
func isAssigned(before string) bool {
	words := strings.Fields(strings.TrimRight(before, `"'\`))
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	return !strings.HasSuffix(last, "/passwd:") && (strings.ContainsAny(last[len(last)-1:], "=:") || last[0] == '-' || strings.EqualFold(last, "bearer"))
}

func isPublic(name string) bool {
	name = strings.ToUpper(name)
	for _, part := range publicNames {
		if strings.Contains(name, part) {
			return true
		}
	}
	return false
}
