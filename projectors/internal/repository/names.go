package repository

import (
	"cmp"
	"strings"
)

// Names holds the name of each attempt's repository: OWNER/NAME if a remote is known, and otherwise the path of a folder.
// The host comes first where two repositories would have the same name.
type Names struct {
	byClone map[uint64]string
	// byRemote is keyed by each remote's key, and by each name in lower case.
	byRemote map[string]string
}

// Of returns the repository of an [Origin.Clone], or "" if the records do not show one.
func (n *Names) Of(clone uint64) string { return n.byClone[clone] }

// Find returns the repository that has a name or a URL, or "".
func (n *Names) Find(text string) string {
	return cmp.Or(n.byRemote[strings.ToLower(text)], n.byRemote[parseRemote(text).key()])
}

func (j *joiner) names() *Names {
	uses := map[string]int{}
	for _, n := range j.nodes {
		if n.parent == nil && n.isRemote() {
			uses[strings.ToLower(n.remote.path)]++
		}
	}
	nameOf := func(n *node) string {
		n = n.root()
		if n.remote.host != "" && uses[strings.ToLower(n.remote.path)] > 1 {
			return n.remote.host + "/" + n.remote.path
		}
		return cmp.Or(n.remote.path, n.folder)
	}
	names := &Names{byClone: make(map[uint64]string, len(j.clones)), byRemote: map[string]string{}}
	for id, c := range j.clones {
		if c.node != nil {
			names.byClone[id] = nameOf(c.node)
		}
	}
	for key, n := range j.nodes {
		if n.isRemote() {
			name := nameOf(n)
			names.byRemote[key], names.byRemote[strings.ToLower(name)] = name, name
		}
	}
	return names
}
