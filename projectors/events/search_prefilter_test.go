package events

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestAnNgramFilterHasNoFalseNegativesAndFewFalsePositives(t *testing.T) {
	const letters, tries = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ./_-[]@", 2000
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	falsePositives := 0
	for range tries {
		text := word(1 + random.IntN(400))
		filter := newNgramFilter(block{{Kind: contracts.KindReply, Text: word(50)}, {Kind: contracts.KindCall, Command: text}})
		from := random.IntN(len(text))
		substring := text[from : from+1+random.IntN(len(text)-from)]
		for _, sought := range []string{substring, strings.ToLower(substring), strings.ToUpper(substring)} {
			if !filter.mayContain(sought) || !bytes.Contains(foldCase(nil, []byte(text)), foldCase(nil, []byte(sought))) {
				t.Fatalf("%q is not found in %q", sought, text)
			}
		}
		if filter.mayContain(word(12)) {
			falsePositives++
		}
	}
	if falsePositives > tries/20 {
		t.Errorf("%d of %d absent words pass", falsePositives, tries)
	}
}
