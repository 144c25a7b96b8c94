package page

import (
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Align pairs off as many equal elements of two lists as their order allows. Each row has an
// index into either list, or -1 where the other's element has no counterpart.
func Align(left, right []string) (rows [][2]int) {
	// common[i][j] is how many can be paired from there on.
	common := make([][]int32, len(left)+1)
	for i := len(left); i >= 0; i-- {
		common[i] = make([]int32, len(right)+1)
		for j := len(right) - 1; j >= 0 && i < len(left); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); left[i] == right[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(left) || j < len(right); {
		switch {
		case i < len(left) && j < len(right) && left[i] == right[j]:
			rows, i, j = append(rows, [2]int{i, j}), i+1, j+1
		case j == len(right) || i < len(left) && common[i+1][j] >= common[i][j+1]:
			rows, i = append(rows, [2]int{i, -1}), i+1
		default:
			rows, j = append(rows, [2]int{-1, j}), j+1
		}
	}
	return rows
}

// diffLine is Before, Altered and After in a row. A line that is not a small change of another is all Before.
type diffLine struct{ Sign, Before, Altered, After string }

// diff interleaves what a change removed and added. An event keeps 2 KiB of each, which bounds the work.
func diff(c contracts.Change) (lines []diffLine) {
	split := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	removed, added := split(c.Removed), split(c.Added)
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
	run := func(from int, sign string) (n int) {
		for from+n < len(lines) && lines[from+n].Sign == sign {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); i++ {
		if n := run(i, "-"); n > 0 {
			if run(i+n, "+") == n {
				for j := i; j < i+n; j++ {
					pinpoint(&lines[j], &lines[j+n])
				}
			}
			i += n
		}
	}
	return lines
}

var pieces = regexp.MustCompile(`(?:\w|[^[:ascii:]])+|.`)

// pinpoint sets apart the words in which two lines differ, if the lines are mostly alike.
func pinpoint(old, fresh *diffLine) {
	x, y := pieces.FindAllString(old.Before, -1), pieces.FindAllString(fresh.Before, -1)
	var head, tail int
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		head, x, y = head+len(x[0]), x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		tail, x, y = tail+len(x[len(x)-1]), x[:len(x)-1], y[:len(y)-1]
	}
	indent := len(old.Before) - len(strings.TrimLeft(old.Before, " \t"))
	if 2*(head+tail-indent) < min(len(old.Before), len(fresh.Before))-indent {
		return
	}
	for _, l := range []*diffLine{old, fresh} {
		text := l.Before
		l.Before, l.Altered, l.After = text[:head], text[head:len(text)-tail], text[len(text)-tail:]
	}
}
