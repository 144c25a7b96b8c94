package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	base64Chars = ascii.SetOf(ascii.Alphanumerics + "+/_-")
	padding     = ascii.SetOf("=")
	crockford   = ascii.SetOf(ascii.Digits + "ABCDEFGHJKMNPQRSTVWXYZ")
)

// ByAppearance finds each word that looks random enough to be a key. Many such words are not keys.
// It skips commit hashes, SHA-256 digests, ULIDs and long runs of data.
func ByAppearance(text string) (all []Match) {
	const shortest = 20
	for start, end := range base64Chars.Runs(text, shortest) {
		run := text[start:end]
		if !isOpaque(run) {
			continue
		}
		from, to := withoutFolders(run)
		if to == len(run) {
			to += padding.End(text, end) - end
		}
		if to-from <= MaxBase64Length {
			all = append(all, Match{start + from, start + to, KindOpaque})
		}
	}
	return all
}

func isOpaque(run string) bool {
	for i := 0; i < len(run); i++ {
		end := alnum.End(run, i)
		if isOpaqueWord(run[i:end]) {
			return true
		}
		i = end
	}
	// Punctuation may split a key into words that are each too short to classify.
	const width = 32
	for i := 0; i+width <= len(run); i += 2 {
		window := run[i : i+width]
		mixesCases := upper.Count(window) >= 8 && lower.Count(window) >= 6
		if mixesCases && alnum.Count(window) >= width-4 && randomness(window) >= 5 && !hasULID(run) {
			return true
		}
	}
	return false
}

func isOpaqueWord(word string) bool {
	switch n := len(word); {
	case n < 20 || digit.All(word) || isFiller(word) || IsULID(word):
		return false
	case hex.All(word):
		return n >= 32 && n != 40 && n != 64
	case strings.Contains(word, "EXAMPLE"):
		return true
	case lower.Count(word) == 0 || upper.Count(word) == 0:
		return digit.Count(word) >= 2 && randomness(word) >= 3
	}
	return looksRandom(word) && (digit.Count(word) > 0 || hasMixedCase(word))
}

// IsULID reports whether a word has the form of ebo's own ids, which look random and are no credentials.
func IsULID(word string) bool { return len(word) == 26 && word[0] <= '7' && crockford.All(word) }

// hasULID reports whether a run is a path that is made of one of ebo's ids and plain words.
func hasULID(run string) (found bool) {
	for word := range strings.FieldsFuncSeq(run, func(r rune) bool { return !alnum[byte(r)] }) {
		if IsULID(word) {
			found = true
		} else if upper.Count(word) > 1 {
			return false
		}
	}
	return found
}

// withoutFolders narrows a run to what lies between the plain words of a path.
func withoutFolders(run string) (from, to int) {
	plain := func(word string) bool { return word == "" || len(word) >= 3 && lower.All(word) }
	for to = len(run); ; {
		if word, _, cut := strings.Cut(run[from:to], "/"); cut && plain(word) {
			from += len(word) + 1
		} else if i := strings.LastIndexByte(run[from:to], '/'); i >= 0 && plain(run[from+i+1:to]) {
			to = from + i
		} else {
			return from, to
		}
	}
}
