package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	encoded   = ascii.SetOf(ascii.Alphanumerics + "+/_-")
	padding   = ascii.SetOf("=")
	crockford = ascii.SetOf(ascii.Digits + "ABCDEFGHJKMNPQRSTVWXYZ")
)

// ByLooks finds each word that could be a key by its looks alone. Many are none. Commit hashes,
// SHA-256 digests, ULIDs and long runs of data are passed over.
func ByLooks(text string) (all []Found) {
	const shortest = 20
	for start, end := range encoded.Runs(text, shortest) {
		run := text[start:end]
		if !opaque(run) {
			continue
		}
		from, to := withoutFolders(run)
		if to == len(run) {
			to += padding.End(text, end) - end
		}
		if to-from <= LongestBase64 {
			all = append(all, Found{start + from, start + to, KindOpaque})
		}
	}
	return all
}

func opaque(run string) bool {
	for i := 0; i < len(run); i++ {
		end := alnum.End(run, i)
		if opaqueWord(run[i:end]) {
			return true
		}
		i = end
	}
	// Marks may cut a key into words that are each too short to tell.
	const width = 32
	for i := 0; i+width <= len(run); i += 2 {
		if w := run[i : i+width]; upper.Count(w) >= 8 && lower.Count(w) >= 6 && alnum.Count(w) >= width-4 && oddness(w) >= 5 && !hasULID(run) {
			return true
		}
	}
	return false
}

func opaqueWord(word string) bool {
	switch n := len(word); {
	case n < 20 || digit.All(word) || filler(word) || isULID(word):
		return false
	case hex.All(word):
		return n >= 32 && n != 40 && n != 64
	case strings.Contains(word, "EXAMPLE"):
		return true
	case lower.Count(word) == 0 || upper.Count(word) == 0:
		return digit.Count(word) >= 2 && oddness(word) >= 3
	}
	return random(word) && (digit.Count(word) > 0 || mixedCase(word))
}

func isULID(word string) bool { return len(word) == 26 && word[0] <= '7' && crockford.All(word) }

// hasULID tells a path with one of ebo's ids and plain words from a key.
func hasULID(run string) (found bool) {
	for word := range strings.FieldsFuncSeq(run, func(r rune) bool { return !alnum[byte(r)] }) {
		if isULID(word) {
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
