package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate/internal/worktree"
	"github.com/ebo/ebo/producers/guard"
)

// The usual places of the gate's files, from the folder that they are about.
const (
	ContractFile = folder + "/verification.json"
	PolicyFile   = folder + "/tool-policy.json"
	folder       = ".codex"
)

// ErrNoContract says that a site has no contract.
var ErrNoContract = errors.New("there is no contract")

// Site is the place of a contract in a working tree, whether or not the file is there.
type Site struct {
	// Path is that of the contract.
	Path string
	// DataFolder is ebo's own, which is no source even if it lies in the tree.
	DataFolder string
	tree       worktree.Tree
}

// Find returns the site of the named contract. Without a name, that is the nearest
// [ContractFile] from a folder up to the top of its working tree, or else the one at the top.
func Find(ctx context.Context, dir, contract string) (*Site, error) {
	name := ContractFile
	if contract != "" {
		dir, name = split(contract)
	}
	resolved, err := resolve(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %s", dir)
	} else if err != nil {
		return nil, err
	}
	tree, err := worktree.Find(ctx, resolved)
	if err != nil {
		return nil, err
	}
	s := &Site{Path: filepath.Join(resolved, name), tree: tree}
	if contract == "" {
		s.Path = s.nearest(resolved, ContractFile)
	}
	return s, nil
}

// split returns the folder that one of the gate's files is about, and the file's name from there.
// The gate's own folder may be a link, or not there yet. Either way the one above it is the file's "..".
func split(file string) (dir, name string) {
	if dir, name = filepath.Dir(file), filepath.Base(file); filepath.Base(dir) == folder {
		return filepath.Dir(dir), filepath.Join(folder, name)
	}
	return dir, name
}

// Policy returns the named tool policy, or else the nearest to a project, and the folder that its paths start from.
func Policy(project, named string) (root, file string) {
	if named == "" {
		root = cmp.Or(Nearest(project, PolicyFile), project)
		return root, filepath.Join(root, PolicyFile)
	}
	if dir, name := split(named); filepath.Dir(name) == folder {
		return dir, named
	}
	return project, named
}

// nearest returns the path of a file from a folder up to the top of the tree, or else where it would be at the top.
func (s *Site) nearest(dir, file string) string {
	return filepath.Join(cmp.Or(Nearest(dir, file), s.tree.Top), file)
}

// policy returns the path of the tool policy that belongs to the contract.
func (s *Site) policy() string { return s.nearest(filepath.Dir(s.Path), PolicyFile) }

// Nearest returns the first folder that has a file, from dir up to the top of its working tree, or nothing.
func Nearest(dir, file string) string {
	has := func(name string) bool { _, err := os.Lstat(filepath.Join(dir, name)); return err == nil }
	for ; !has(file); dir = filepath.Dir(dir) {
		if has(".git") || dir == filepath.Dir(dir) {
			return ""
		}
	}
	return dir
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Diagnosis is a sound contract, as a run would freeze it.
type Diagnosis struct {
	Status   string                 `json:"status"`
	Path     string                 `json:"path"`
	Root     string                 `json:"root"`
	Contract *verification.Contract `json:"config"`
	Digest   string                 `json:"contractDigest"`
	Warnings []string               `json:"warnings"`
}

// read reads and checks the contract, under a profile or under its own.
func (s *Site) read(profile string) (*Diagnosis, error) {
	file, err := os.Open(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s; 'ebo gate init' drafts one", ErrNoContract, s.Path)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, verification.MaxContract+1))
	if err != nil {
		return nil, fmt.Errorf("%w; the contract is a file, such as %s", err, ContractFile)
	}
	d := &Diagnosis{Status: "passed", Path: s.Path}
	if d.Contract, d.Warnings, err = verification.Parse(s.fromTop(s.Path), data, profile); err != nil {
		return nil, err
	}
	d.Digest = verification.Digest(d.Contract)
	if d.Root, err = resolve(s.root(d.Contract)); err != nil || !contracts.Inside(s.tree.Top, d.Root) {
		return nil, fmt.Errorf("%s: root: %q, from the contract's folder, must be a folder of the repository", s.fromTop(s.Path), d.Contract.Root)
	}
	return d, nil
}

// Doctor checks the contract, that its cleanup roots are safe to remove, and the tool policy if there is one.
func (s *Site) Doctor(ctx context.Context, profile string) (*Diagnosis, error) {
	d, err := s.read(profile)
	if err != nil {
		return nil, err
	}
	if _, err := s.removable(ctx, d); err != nil {
		return nil, err
	}
	if _, err := guard.LoadRules(s.tree.Top, s.policy()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if filepath.Base(d.Root) == folder {
		d.Warnings = append(d.Warnings, fmt.Sprintf(`checks will run in %s; "root": ".." is the folder above it`, s.fromTop(d.Root)))
	}
	return d, nil
}

func (s *Site) root(c *verification.Contract) string {
	if filepath.IsAbs(c.Root) {
		return c.Root
	}
	return filepath.Join(filepath.Dir(s.Path), c.Root)
}

func (s *Site) fromTop(path string) string {
	relative, _ := filepath.Rel(s.tree.Top, path)
	return filepath.ToSlash(relative)
}

// key names the site's gate in the log.
func (s *Site) key() (string, error) {
	id, err := s.tree.ID()
	return contracts.DeriveID("gate", id, s.Path), err
}

func (s *Site) snapshot(ctx context.Context, c *verification.Contract) (worktree.Snapshot, error) {
	// Claude Code keeps other working trees here, each of which has a gate of its own.
	leaveOut := []string{filepath.Join(s.tree.Top, ".claude", "worktrees")}
	// Git names a file by where it really is.
	if state, err := resolve(filepath.Join(s.root(c), c.StateDir)); err == nil && !contracts.Inside(state, s.tree.Top) {
		leaveOut = append(leaveOut, state)
	}
	if data, err := resolve(s.DataFolder); err == nil && !contracts.Inside(data, s.tree.Top) && s.DataFolder != "" {
		leaveOut = append(leaveOut, data)
	}
	return s.tree.Snapshot(ctx, leaveOut...)
}

// change says what differs here from what a run is bound to, if anything does.
func (s *Site) change(ctx context.Context, run *verification.Run) (string, error) {
	switch d, err := s.read(run.ChosenProfile); {
	case err != nil:
		return "the contract changed, and can no longer be read", nil
	case d.Digest != run.ContractDigest:
		return "the contract changed", nil
	case run.Source == nil:
		return "", nil
	}
	now, err := s.snapshot(ctx, &run.Contract)
	if err != nil {
		return "", err
	}
	return worktree.Difference(*run.Source, now.Source), nil
}
