package ascii

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func randomText(random *rand.Rand, length int) string {
	const chars = "aaabbAB1_ \n@`é"
	text := make([]byte, length)
	for i := range text {
		text[i] = chars[random.IntN(len(chars))]
	}
	return string(text)
}

func TestRunsAreThoseOfAPattern(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for minLength := 1; minLength < 12; minLength++ {
		pattern := regexp.MustCompile(`\w{` + strconv.Itoa(minLength) + `,}`)
		for length := range 200 {
			text := randomText(random, length)
			var runs [][]int
			for start, end := range SetOf(Alphanumerics+"_").Runs(text, minLength) {
				runs = append(runs, []int{start, end})
			}
			if want := pattern.FindAllStringIndex(text, -1); !slices.EqualFunc(runs, want, slices.Equal) {
				t.Fatalf("the runs of %d in %q are %v, and not %v", minLength, text, runs, want)
			}
		}
	}
}

func TestATextFindsWhatAPlainSearchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	lowerCase := strings.NewReplacer("A", "a", "B", "b")
	for length := range 300 {
		text := NewText(randomText(random, length))
		if text.Folded != lowerCase.Replace(text.Plain) {
			t.Fatalf("%q is folded to %q", text.Plain, text.Folded)
		}
		for start := range length {
			anchor := Window(text.Plain, start, 1+random.IntN(8))
			folded := Fold(anchor)
			if !slices.Equal(slices.Collect(text.Indexes(anchor)), slices.Collect(Indexes(text.Plain, anchor))) ||
				!slices.Equal(slices.Collect(text.FoldedIndexes(folded)), slices.Collect(Indexes(text.Folded, folded))) {
				t.Fatalf("%q is missed in %q", anchor, text.Plain)
			}
		}
		if text.MayHave("password") {
			t.Errorf("the filter of %q does not rule out an anchor that it lacks", text.Plain)
		}
	}
}
