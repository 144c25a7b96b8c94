// Package viewtest runs cases that are written as data against real projectors, each case with a log of its own.
//
// The cases are the files of the archives testdata/*.txtar. Their lines run in order, and # starts a comment. A line has a verb,
// optionally a name, and then KEY=VALUE words. A value with spaces is written in double quotes.
//
// [Rig.Record] has the verbs that write an attempt's records. Each package's test adds the verbs for its own facts and queries.
package viewtest

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/streams"
)

// Line is one line of a case.
type Line struct {
	Text, Verb, Name string
	Values           map[string]string
}

var word = regexp.MustCompile(`([^\s=]+)(=("[^"]*"|\S*))?`)

// RunCases runs each case as a parallel subtest.
func RunCases(t *testing.T, run func(t *testing.T, lines []Line)) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	paths, err := filepath.Glob("testdata/*.txtar")
	Check(t, err)
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		Check(t, err)
		for _, file := range archive.Files {
			t.Run(file.Name, func(t *testing.T) {
				t.Parallel()
				run(t, parseLines(string(file.Data)))
			})
		}
	}
}

func parseLines(text string) (lines []Line) {
	for text := range strings.Lines(text) {
		words := word.FindAllStringSubmatch(text, -1)
		if len(words) == 0 || strings.HasPrefix(text, "#") {
			continue
		}
		line := Line{Text: strings.TrimSpace(text), Verb: words[0][1], Values: map[string]string{}}
		for _, w := range words[1:] {
			if w[2] == "" {
				line.Name = w[1]
			} else {
				line.Values[w[1]] = strings.Trim(w[3], `"`)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// Int returns a value as a number, or zero.
func (l Line) Int(key string) int {
	n, _ := strconv.Atoi(l.Values[key])
	return n
}

// Expect checks the line's values against the JSON of got. A key is a dotted path, such as cells.0.waiting, and a path that
// got does not have is "absent". A list of N elements is [N]. A value that starts with ~ need only be contained in the one found.
func (l Line) Expect(t *testing.T, got any) {
	t.Helper()
	data, err := streams.Encode(got)
	Check(t, err)
	var tree any
	Check(t, json.Unmarshal(data, &tree))
	leaves := map[string]string{}
	flatten("", tree, leaves)
	if len(l.Values) == 0 {
		t.Errorf("%s: the line expects nothing", l.Text)
	}
	for path, want := range l.Values {
		value, present := leaves["."+path]
		if !present {
			value = "absent"
		}
		part, partial := strings.CutPrefix(want, "~")
		matches := value == want || partial && strings.Contains(value, part)
		if !matches {
			t.Errorf("%s\n\t%s is %s", l.Text, path, value)
		}
	}
}

func flatten(path string, value any, leaves map[string]string) {
	switch value := value.(type) {
	case map[string]any:
		leaves[path] = "object"
		for key, child := range value {
			flatten(path+"."+key, child, leaves)
		}
	case []any:
		leaves[path] = fmt.Sprintf("[%d]", len(value))
		for i, child := range value {
			flatten(path+"."+strconv.Itoa(i), child, leaves)
		}
	case nil:
		leaves[path] = "null"
	default:
		leaves[path] = fmt.Sprint(value)
	}
}

// Check ends the test if there is an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
