package repository

import (
	"cmp"
	"strings"
)

// node is a remote, or else a folder. A folder's node stands for its attempts that show no remote.
// The nodes of one repository form a tree, whose root is a remote if any of them is.
type node struct {
	remote   remote
	folder   string
	attempts int
	// moved is set for a remote whose host said that it has another URL now.
	moved  bool
	parent *node
}

func (n *node) root() *node {
	for n.parent != nil {
		n.parent = cmp.Or(n.parent.parent, n.parent)
		n = n.parent
	}
	return n
}

func (n *node) isRemote() bool { return n.folder == "" }

func last(is bool) int {
	if is {
		return 1
	}
	return 0
}

// compareNodes puts first the node that a repository is better named after.
func compareNodes(x, y *node) int {
	return cmp.Or(
		last(!x.isRemote())-last(!y.isRemote()), last(x.moved)-last(y.moved), last(x.remote.hasAlias())-last(y.remote.hasAlias()),
		len(x.folder)-len(y.folder), y.attempts-x.attempts, strings.Compare(x.folder, y.folder), strings.Compare(x.remote.url(), y.remote.url()))
}

func unite(x, y *node) {
	x, y = x.root(), y.root()
	switch {
	case x == y:
	case compareNodes(x, y) < 0:
		y.parent = x
	default:
		x.parent = y
	}
}

// uniteIfOne unites nodes, unless that would unite different remotes.
func uniteIfOne(nodes ...*node) {
	var known *node
	for _, n := range nodes {
		if root := n.root(); root.isRemote() {
			if known != nil && known != root {
				return
			}
			known = root
		}
	}
	for _, n := range nodes {
		unite(nodes[0], n)
	}
}
