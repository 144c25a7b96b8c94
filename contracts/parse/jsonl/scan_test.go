package jsonl

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// trickyJSON returns JSON whose strings are full of quotes, backslashes and brackets.
func trickyJSON(t *testing.T, r *rand.Rand, options ...json.Options) []byte {
	texts := make([]string, r.IntN(4))
	for i := range texts {
		for range r.IntN(6) {
			texts[i] += []string{`"`, `\`, "]", "{", " ", "a"}[r.IntN(6)]
		}
	}
	data, err := json.Marshal(texts, options...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAValueEndsAtItsBracketWhereverItIsCut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		value := trickyJSON(t, r)
		for first := range value {
			second := first + r.IntN(len(value)-first)
			s := scanner{}
			if s.findEnd(value[:first]) != -1 || s.findEnd(value[first:second]) != -1 || s.findEnd(append(bytes.Clone(value[second:]), `"]`...)) != len(value)-second {
				t.Fatalf("%s, cut at %d and %d, ends elsewhere", value, first, second)
			}
		}
	}
}

func TestCompactDropsOnlyTheSpaceBetweenTokens(t *testing.T) {
	for seed := range uint64(500) {
		want := trickyJSON(t, rand.New(rand.NewPCG(1, seed)))
		for _, value := range [][]byte{want, trickyJSON(t, rand.New(rand.NewPCG(1, seed)), jsontext.SpaceAfterComma(true))} {
			if got := Compact(value); !bytes.Equal(got, want) {
				t.Fatalf("%s gave %s", value, got)
			}
		}
	}
}
