package ascii

// WordFilter rules out most words that a set lacks, in less time than a map takes. Its zero value has no word.
type WordFilter [64]uint64

// Add adds a word.
func (f *WordFilter) Add(word string) {
	i, bit := locateWord(word)
	f[i] |= bit
}

// MayHave reports false only for a word that was not added.
func (f *WordFilter) MayHave(word string) bool {
	i, bit := locateWord(word)
	return f[i]&bit != 0
}

func locateWord(word string) (i int, bit uint64) {
	return (int(At(word, 0)) + len(word)*27) % 64, 1 << (At(word, len(word)-1) % 64)
}
