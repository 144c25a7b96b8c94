package statistics

// Agreement counts what two raters made of the same items, by pair of categories.
type Agreement map[[2]string]int

// Add adds an item.
func (a Agreement) Add(first, second string) { a[[2]string{first, second}]++ }

// Counts returns on how many of how many items the raters agree.
func (a Agreement) Counts() (agreed, items int) {
	for pair, n := range a {
		items += n
		if pair[0] == pair[1] {
			agreed += n
		}
	}
	return agreed, items
}

// Kappa is Cohen's: the agreement beyond what the raters' habits would give by chance.
// It is nil if both always chose the same one category, as chance then explains all.
func (a Agreement) Kappa() *float64 {
	first, second := map[string]int{}, map[string]int{}
	for pair, n := range a {
		first[pair[0]] += n
		second[pair[1]] += n
	}
	chance := 0
	for category, n := range first {
		chance += n * second[category]
	}
	agreed, items := a.Counts()
	return Share(agreed*items-chance, items*items-chance)
}
