package render

import (
	"maps"
	"strings"

	"github.com/ebo/ebo/contracts/query"
)

// keyWidth is the width to which a table truncates a key's value.
const keyWidth = 60

// withShortKeys returns the report with its groups' keys as a table shows them. A project, or a repository that is only a folder,
// is named by the shortest suffix of its path that tells it from the others. A filter accepts that suffix too.
func (r reportView) withShortKeys() reportView {
	suffixCounts := map[string]map[string]int{"project": r.countSuffixes("project"), "repository": r.countSuffixes("repository")}
	copied := *r.Report
	copied.Groups = make([]*query.Group, len(r.Groups))
	for i, g := range r.Groups {
		copied.Groups[i] = new(*g)
		copied.Groups[i].Key = maps.Clone(g.Key)
		for key, value := range g.Key {
			if value == nil {
				continue
			}
			name := *value
			if key == "project" || key == "repository" && isFolder(name) {
				name = uniqueSuffix(name, suffixCounts[key])
			}
			if key == "repository" && name != *value {
				name = "…/" + name // so that it is not taken for OWNER/NAME
			}
			copied.Groups[i].Key[key] = new(truncate(name, keyWidth))
		}
	}
	return reportView{&copied}
}

func isFolder(repository string) bool {
	return strings.HasPrefix(repository, "/") || strings.Contains(repository, ":/")
}

// countSuffixes counts, for each suffix of a path, the different values of a key that have it.
func (r reportView) countSuffixes(key string) map[string]int {
	seen, counts := map[string]bool{}, map[string]int{}
	for _, g := range r.Groups {
		if value := g.Key[key]; value != nil && !seen[*value] {
			seen[*value] = true
			for _, suffix := range pathSuffixes(*value) {
				counts[suffix]++
			}
		}
	}
	return counts
}

// pathSuffixes returns the suffixes of a path that start after a slash, shortest first, and then the whole path.
func pathSuffixes(path string) (all []string) {
	for rest := strings.TrimRight(path, "/"); strings.Contains(rest, "/"); {
		rest = rest[:strings.LastIndexByte(rest, '/')]
		all = append(all, path[len(rest)+1:])
	}
	return append(all, path)
}

func uniqueSuffix(path string, suffixCounts map[string]int) string {
	for _, suffix := range pathSuffixes(path) {
		if suffixCounts[suffix] == 1 {
			return suffix
		}
	}
	return path
}
