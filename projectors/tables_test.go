package projectors

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	tableDeclaration = regexp.MustCompile(`(\w+) +store\.Table\[(.+)\] += (\S+)`)
	// plainType matches the types of values that have no fields, and so no layout that could change unseen.
	plainType = regexp.MustCompile(`^(\[\]|map\[string\])*(string|u?int64|struct\{\}|ngramFilter)$`)
)

// A view's tables are declared in several files and packages, and the compiler sees neither of these mistakes.
func TestTablesHaveTheirOwnLettersAndAreVersioned(t *testing.T) {
	for _, view := range Names() {
		byLetter := map[string]string{}
		for folder, source := range packageSources(t, view) {
			tables := tableDeclaration.FindAllStringSubmatch(source, -1)
			versioned := map[string]bool{}
			for _, table := range tables {
				name, valueType := table[1], table[2]
				versioned[valueType] = versioned[valueType] || strings.Contains(source, name+".Layout()")
			}
			for _, table := range tables {
				name, valueType, letter := folder+"."+table[1], table[2], table[3]
				if other, taken := byLetter[letter]; taken {
					t.Errorf("%s and %s both have the letter %s", other, name, letter)
				}
				byLetter[letter] = name
				if !versioned[valueType] && !plainType.MatchString(valueType) {
					t.Errorf("the Layout of %s is not in its projector's DependsOn, so a change of %s would not rebuild the view", name, valueType)
				}
			}
		}
		if len(byLetter) == 0 {
			t.Errorf("found no table of the %s view", view)
		}
	}
}

// packageSources returns the text of each package in and below a folder, without its tests.
func packageSources(t *testing.T, folder string) map[string]string {
	sources := map[string]string{}
	err := fs.WalkDir(os.DirFS("."), folder, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := os.ReadFile(name)
		sources[path.Dir(name)] += string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}
