package events

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestASketchPassesAllThatItsBlockHoldsAndLittleElse(t *testing.T) {
	const letters, tries = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ./_-[]@", 2000
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	strays := 0
	for range tries {
		text := word(1 + random.IntN(400))
		s := block{{Kind: contracts.KindReply, Text: word(50)}, {Kind: contracts.KindCall, Command: text}}.sketch()
		from := random.IntN(len(text))
		part := text[from : from+1+random.IntN(len(text)-from)]
		for _, sought := range []string{part, strings.ToLower(part), strings.ToUpper(part)} {
			if !s.mayHold(sought) || !bytes.Contains(folded(nil, []byte(text)), folded(nil, []byte(sought))) {
				t.Fatalf("%q is not found in %q", sought, text)
			}
		}
		if s.mayHold(word(12)) {
			strays++
		}
	}
	if strays > tries/20 {
		t.Errorf("%d of %d absent words pass", strays, tries)
	}
}
