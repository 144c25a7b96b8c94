package page

import (
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Align matches the longest common subsequence of two lists. Each row has an index into each list, or -1 on one side if the
// other side's element has no match.
func Align(left, right []string) (rows [][2]int) {
	// common[i][j] is the length of the longest common subsequence of left[i:] and right[j:].
	common := make([][]int32, len(left)+1)
	for i := len(left); i >= 0; i-- {
		common[i] = make([]int32, len(right)+1)
		for j := len(right) - 1; j >= 0 && i < len(left); j-- {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if left[i] == right[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(left) || j < len(right); {
		switch {
		case i < len(left) && j < len(right) && left[i] == right[j]:
			rows = append(rows, [2]int{i, j})
			i++
			j++
		case j == len(right) || i < len(left) && common[i+1][j] >= common[i][j+1]:
			rows = append(rows, [2]int{i, -1})
			i++
		default:
			rows = append(rows, [2]int{-1, j})
			j++
		}
	}
	return rows
}

// diffLine is a line of a diff, whose text is Before + Changed + After. Unless the line is a small edit of another, all of
// its text is in Before.
type diffLine struct{ Sign, Before, Changed, After string }

// diff interleaves what a change removed and added. An event keeps 2 KiB of each, which bounds the work.
func diff(c contracts.Change) (lines []diffLine) {
	split := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	removed := split(c.Removed)
	added := split(c.Added)
	for _, row := range Align(removed, added) {
		switch {
		case row[1] < 0:
			lines = append(lines, diffLine{Sign: "-", Before: removed[row[0]]})
		case row[0] < 0:
			lines = append(lines, diffLine{Sign: "+", Before: added[row[1]]})
		default:
			lines = append(lines, diffLine{Sign: " ", Before: added[row[1]]})
		}
	}
	runLength := func(from int, sign string) (n int) {
		for from+n < len(lines) && lines[from+n].Sign == sign {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); i++ {
		if n := runLength(i, "-"); n > 0 {
			if runLength(i+n, "+") == n {
				for j := i; j < i+n; j++ {
					markChangedWords(&lines[j], &lines[j+n])
				}
			}
			i += n
		}
	}
	return lines
}

var wordPattern = regexp.MustCompile(`(?:\w|[^[:ascii:]])+|.`)

// markChangedWords moves the words in which two lines differ into Changed, if the lines are mostly alike.
func markChangedWords(removedLine, addedLine *diffLine) {
	x := wordPattern.FindAllString(removedLine.Before, -1)
	y := wordPattern.FindAllString(addedLine.Before, -1)
	var head, tail int
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		head += len(x[0])
		x = x[1:]
		y = y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		tail += len(x[len(x)-1])
		x = x[:len(x)-1]
		y = y[:len(y)-1]
	}
	indent := len(removedLine.Before) - len(strings.TrimLeft(removedLine.Before, " \t"))
	if 2*(head+tail-indent) < min(len(removedLine.Before), len(addedLine.Before))-indent {
		return
	}
	for _, l := range []*diffLine{removedLine, addedLine} {
		text := l.Before
		l.Before = text[:head]
		l.Changed = text[head : len(text)-tail]
		l.After = text[len(text)-tail:]
	}
}
