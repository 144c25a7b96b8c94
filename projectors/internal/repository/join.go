package repository

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
)

// clone is the attempts that have the same folder and the same remote.
type clone struct {
	node *node
	// folder is as [mainFolder] gives it.
	folder string
	// inWorkingTree is set if the folder is known to be in the repository, and not one that merely holds it.
	inWorkingTree bool
}

type joiner struct {
	// nodes are keyed by a remote's key, or by a folder after a zero byte.
	nodes    map[string]*node
	clones   map[uint64]*clone
	commits  map[uint64][]*node
	moves    map[[2]*node]bool
	packages map[*node][]string
}

// Join returns the repositories of all attempts. Its steps go from the surest evidence to the least sure. Only the first three
// unite remotes.
func Join(origins iter.Seq[Origin]) *Names {
	j := &joiner{
		nodes: map[string]*node{}, clones: map[uint64]*clone{}, commits: map[uint64][]*node{}, moves: map[[2]*node]bool{}, packages: map[*node][]string{},
	}
	for o := range origins {
		j.add(o)
	}
	for move := range j.moves {
		unite(move[0], move[1])
	}
	j.joinAliases()
	trees := j.workingTrees()
	joinRenamed(trees)
	j.joinSharedFolders(trees)
	j.joinGroupedWorktrees(trees)
	j.joinSharedCommits()
	j.joinByPackages()
	j.joinSubfolders(trees)
	return j.names()
}

func (j *joiner) add(o Origin) {
	c := j.clones[o.Clone()]
	if c == nil {
		c = &clone{folder: mainFolder(o.Folder)}
		c.node = j.remoteNode(o.Remote)
		if c.node == nil && c.folder != "" {
			c.node = j.folderNode(c.folder)
		}
		c.inWorkingTree = c.node != nil && c.node.isRemote() && baseName(c.node.remote.path) == baseName(c.folder)
		j.clones[o.Clone()] = c
	}
	if c.node == nil {
		return
	}
	c.node.attempts++
	c.inWorkingTree = c.inWorkingTree || o.OnBranch
	for _, commit := range o.Commits {
		if seen := j.commits[commit]; len(seen) == 0 || seen[len(seen)-1] != c.node {
			j.commits[commit] = append(seen, c.node)
		}
	}
	if o.Package != "" && !c.node.isRemote() && !slices.Contains(j.packages[c.node], o.Package) {
		j.packages[c.node] = append(j.packages[c.node], o.Package)
	}
	if from, to := j.remoteNode(o.MovedFrom), j.remoteNode(o.MovedTo); from != nil && to != nil && from != to {
		from.moved = true
		j.moves[[2]*node{from, to}] = true
	}
}

// remoteNode returns the node of a URL, or nil if it is none.
func (j *joiner) remoteNode(url string) *node {
	r := parseRemote(url)
	if r.path == "" {
		return nil
	}
	if j.nodes[r.key()] == nil {
		j.nodes[r.key()] = &node{remote: r}
	}
	n := j.nodes[r.key()]
	n.remote.path = min(n.remote.path, r.path) // of spellings that differ in letter case, always the same one
	return n
}

func (j *joiner) folderNode(folder string) *node {
	if j.nodes["\x00"+folder] == nil {
		j.nodes["\x00"+folder] = &node{folder: folder}
	}
	return j.nodes["\x00"+folder]
}

// joinAliases unites the remotes with one OWNER/NAME, if all but one of their hosts are aliases.
func (j *joiner) joinAliases() {
	byPath := map[string][]*node{}
	for _, n := range j.nodes {
		if n.remote.host != "" && strings.Contains(n.remote.path, "/") {
			name := strings.ToLower(n.remote.path)
			byPath[name] = append(byPath[name], n)
		}
	}
	for _, nodes := range byPath {
		hosts := slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.remote.hasAlias() })
		if len(hosts) != 1 {
			continue
		}
		for _, n := range nodes {
			unite(hosts[0], n)
		}
	}
}

// workingTrees returns the folders that are known to be in a repository, each with the remotes that were seen there.
func (j *joiner) workingTrees() map[string][]*node {
	trees := map[string][]*node{}
	for _, c := range j.clones {
		if c.folder == "" || !c.inWorkingTree {
			continue
		}
		remotes := trees[c.folder]
		if c.node.isRemote() && !slices.Contains(remotes, c.node) {
			remotes = append(remotes, c.node)
		}
		trees[c.folder] = remotes
	}
	return trees
}

// joinRenamed unites the remotes of one folder that have the same name, as a fork, a mirror or a transfer to a new owner has.
func joinRenamed(trees map[string][]*node) {
	for _, remotes := range trees {
		byName := map[string]*node{}
		for _, n := range remotes {
			name := baseName(n.remote.path)
			byName[name] = cmp.Or(byName[name], n)
			unite(byName[name], n)
		}
	}
}

// joinSharedFolders gives a folder's remote to its attempts that show none.
func (j *joiner) joinSharedFolders(trees map[string][]*node) {
	for folder, remotes := range trees {
		uniteIfOne(append([]*node{j.folderNode(folder)}, remotes...)...)
	}
}

// joinGroupedWorktrees joins the folders in …/worktrees/NAME to the repository called NAME that one of them shows.
func (j *joiner) joinGroupedWorktrees(trees map[string][]*node) {
	groups := map[string][]*node{}
	for folder, remotes := range trees {
		group := worktreeGroup(folder)
		for _, n := range remotes {
			if group != "" && slices.ContainsFunc([]*node{n, n.root()}, func(n *node) bool { return baseName(n.remote.path) == baseName(group) }) {
				groups[group] = append(groups[group], n.root())
			}
		}
	}
	for group, remotes := range groups {
		groups[group] = slices.Compact(remotes)
	}
	for _, n := range j.nodes {
		if remotes := groups[worktreeGroup(n.folder)]; len(remotes) == 1 {
			uniteIfOne(n, remotes[0])
		}
	}
}

// joinSharedCommits unites the folders in which the same commit was seen. It takes the commits in a fixed order, because a
// folder that has joined one remote cannot join another.
func (j *joiner) joinSharedCommits() {
	maps.DeleteFunc(j.commits, func(_ uint64, nodes []*node) bool { return len(nodes) < 2 })
	for _, commit := range slices.Sorted(maps.Keys(j.commits)) {
		uniteIfOne(j.commits[commit]...)
	}
}

// joinByPackages joins a folder to the known remote that its packages are imported from.
func (j *joiner) joinByPackages() {
	for _, folder := range slices.SortedFunc(maps.Keys(j.packages), compareNodes) {
		nodes := []*node{folder}
		for _, name := range j.packages[folder] {
			for name != "" && j.nodes[parseRemote(name).key()] == nil {
				name = parent(name)
			}
			if name != "" {
				nodes = append(nodes, j.nodes[parseRemote(name).key()])
			}
		}
		uniteIfOne(nodes...)
	}
}

// joinSubfolders joins a folder to the nearest working tree that holds it.
func (j *joiner) joinSubfolders(trees map[string][]*node) {
	for _, key := range slices.Sorted(maps.Keys(j.nodes)) {
		n := j.nodes[key]
		// A folder with a remote of its own may be a clone inside another.
		if n.root().isRemote() || len(trees[n.folder]) > 0 {
			continue
		}
		for above := parent(n.folder); above != ""; above = parent(above) {
			if _, isTree := trees[above]; isTree {
				uniteIfOne(n, j.folderNode(above))
				break
			}
		}
	}
}
