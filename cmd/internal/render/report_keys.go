package render

import (
	"maps"
	"strings"

	"github.com/ebo/ebo/contracts/query"
)

// keyWidth is the most that a table shows of a key's value.
const keyWidth = 60

// abridged returns the report with its groups' keys as a table shows them. A project is named
// by as many of its last folders as tell it from the others, which is also what a filter takes.
func (r reportView) abridged() reportView {
	projects, sharing := map[string]bool{}, map[string]int{}
	for _, g := range r.Groups {
		if project := g.Key["project"]; project != nil && !projects[*project] {
			projects[*project] = true
			for _, tail := range tails(*project) {
				sharing[tail]++
			}
		}
	}
	short := *r.Report
	short.Groups = make([]*query.Group, len(r.Groups))
	for i, g := range r.Groups {
		short.Groups[i] = new(*g)
		short.Groups[i].Key = maps.Clone(g.Key)
		for key, value := range g.Key {
			if value == nil {
				continue
			}
			name := *value
			if key == "project" {
				name = ownTail(name, sharing)
			}
			short.Groups[i].Key[key] = new(fit(name, keyWidth))
		}
	}
	return reportView{&short}
}

// tails returns the ends of a path that start after a slash, the shortest first, and then the whole.
func tails(path string) (all []string) {
	for rest := strings.TrimRight(path, "/"); strings.Contains(rest, "/"); {
		rest = rest[:strings.LastIndexByte(rest, '/')]
		all = append(all, path[len(rest)+1:])
	}
	return append(all, path)
}

func ownTail(path string, sharing map[string]int) string {
	for _, tail := range tails(path) {
		if sharing[tail] == 1 {
			return tail
		}
	}
	return path
}
