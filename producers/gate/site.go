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

// The default paths of the gate's files, relative to the project's folder.
const (
	ContractFile = gateFolder + "/verification.json"
	PolicyFile   = gateFolder + "/tool-policy.json"
	gateFolder   = ".codex"
)

// ErrNoContract says that a site has no contract.
var ErrNoContract = errors.New("there is no contract")

// Site is the location of a contract in a working tree. The contract's file need not exist.
type Site struct {
	// Path is the path of the contract's file.
	Path string
	// DataFolder is ebo's data folder, which does not count as source even if it lies in the tree.
	DataFolder string
	tree       worktree.Tree
}

// Find returns the site of the named contract. Without a name, that is the nearest
// [ContractFile] from a folder up to the top of its working tree, or else the one at the top.
func Find(ctx context.Context, dir, contract string) (*Site, error) {
	name := ContractFile
	if contract != "" {
		dir, name = splitGatePath(contract)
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

// splitGatePath returns the project folder that one of the gate's files belongs to, and the file's path relative to it. It does
// not follow links, so ".." means the project folder even if the gate's folder is a link or does not exist yet.
func splitGatePath(file string) (dir, name string) {
	dir, name = filepath.Dir(file), filepath.Base(file)
	if filepath.Base(dir) == gateFolder {
		return filepath.Dir(dir), filepath.Join(gateFolder, name)
	}
	return dir, name
}

// Policy returns the named tool policy, or else the nearest to a project, and the folder that its paths start from.
func Policy(project, named string) (root, file string) {
	if named == "" {
		root = cmp.Or(Nearest(project, PolicyFile), project)
		return root, filepath.Join(root, PolicyFile)
	}
	if dir, name := splitGatePath(named); filepath.Dir(name) == gateFolder {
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

// Nearest returns the first folder that has a file, from dir up to the top of its working tree, or "".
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

// Diagnosis is a valid contract, in the form in which a run would freeze it, with any warnings.
type Diagnosis struct {
	Status   string                 `json:"status"`
	Path     string                 `json:"path"`
	Root     string                 `json:"root"`
	Contract *verification.Contract `json:"config"`
	Digest   string                 `json:"contractDigest"`
	Warnings []string               `json:"warnings"`
}

// readContract reads and checks the contract, under a profile or under its own.
func (s *Site) readContract(profile string) (*Diagnosis, error) {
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
	d.Root, err = resolve(s.root(d.Contract))
	if err != nil || !contracts.Inside(s.tree.Top, d.Root) {
		return nil, fmt.Errorf("%s: root: %q, from the contract's folder, must be a folder of the repository", s.fromTop(s.Path), d.Contract.Root)
	}
	return d, nil
}

// Doctor checks the contract, that its cleanup roots are safe to remove, and the tool policy if there is one.
func (s *Site) Doctor(ctx context.Context, profile string) (*Diagnosis, error) {
	d, err := s.readContract(profile)
	if err != nil {
		return nil, err
	}
	if _, err := s.removable(ctx, d); err != nil {
		return nil, err
	}
	if _, err := guard.LoadRules(s.tree.Top, s.policy()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if filepath.Base(d.Root) == gateFolder {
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
	// Git reports paths with their links resolved.
	if state, err := resolve(filepath.Join(s.root(c), c.StateDir)); err == nil && !contracts.Inside(state, s.tree.Top) {
		leaveOut = append(leaveOut, state)
	}
	if data, err := resolve(s.DataFolder); err == nil && !contracts.Inside(data, s.tree.Top) && s.DataFolder != "" {
		leaveOut = append(leaveOut, data)
	}
	return s.tree.Snapshot(ctx, leaveOut...)
}

// describeChange says how the contract or the source differs from that of a run, or returns "" if neither does.
func (s *Site) describeChange(ctx context.Context, run *verification.Run) (string, error) {
	d, err := s.readContract(run.ChosenProfile)
	switch {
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
