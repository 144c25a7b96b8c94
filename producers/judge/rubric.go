package judge

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
)

//go:embed rubrics/*.yaml
var builtin embed.FS

// Rubrics returns the built-in rubrics, in the order of their categories.
func Rubrics() (all []contracts.Rubric, err error) {
	paths, err := fs.Glob(builtin, "rubrics/*.yaml")
	for _, path := range paths {
		var r contracts.Rubric
		data, readErr := builtin.ReadFile(path)
		err = errors.Join(err, readErr, config.Parse(path, data, &r, func(f config.Faults) { checkRubric(&r, f) }))
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(x, y contracts.Rubric) int {
		return cmp.Compare(slices.Index(contracts.Categories(), x.Category), slices.Index(contracts.Categories(), y.Category))
	})
	return all, err
}

// FindRubric returns the built-in rubric of a name, or else the one in the file at that
// path. A rubric may not be named like a rule, as their assertions would share a subject.
func FindRubric(name string, rules []contracts.Rule) (r contracts.Rubric, err error) {
	all, err := Rubrics()
	var names []string
	for _, rubric := range all {
		names = append(names, rubric.ID)
		if strings.EqualFold(rubric.ID, name) {
			return rubric, err
		}
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return r, contracts.Usagef("the rubric %.80q is no file, and none of %s", name, strings.Join(names, ", "))
	}
	err = config.Load(os.Open, name, &r, func(f config.Faults) {
		checkRubric(&r, f)
		if slices.ContainsFunc(rules, func(rule contracts.Rule) bool { return strings.EqualFold(rule.ID, r.ID) }) {
			f.Add("id", "a rule has that name; choose another")
		}
	})
	return r, err
}

const maxInstructions = 32 << 10

var identifierPattern = regexp.MustCompile(`^[A-Za-z0-9][\w.+/-]*$`)

// checkRubric validates a rubric. It also normalizes white space and the category, so
// that the way its file was saved does not change the evaluator.
func checkRubric(r *contracts.Rubric, f config.Faults) {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(string(r.Category), "_", " ")))
	r.Category = contracts.Category(strings.Join(words, "-"))
	for _, field := range []struct {
		name  string
		value *string
		limit int
	}{
		{"id", &r.ID, 100}, {"version", &r.Version, 100}, {"category", (*string)(&r.Category), 100}, {"dimension", &r.Dimension, 200},
		{"question", &r.Question, 1000}, {"instructions", &r.Instructions, maxInstructions},
	} {
		*field.value = strings.TrimSpace(strings.ReplaceAll(*field.value, "\r\n", "\n"))
		value := *field.value
		isIdentifier := field.name == "id" || field.name == "version"
		switch {
		case value == "" && (isIdentifier || field.name == "instructions"):
			f.Add(field.name, "is needed")
		case len(value) > field.limit:
			f.Add(field.name, "is longer than the limit of %d bytes", field.limit)
		case isIdentifier && (len(value) > 100 || !identifierPattern.MatchString(value)):
			f.Add(field.name, "may have only letters, digits and . _ + / -")
		case strings.ContainsFunc(value, func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }):
			f.Add(field.name, "has a control character")
		}
	}
}
