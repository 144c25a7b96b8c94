package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/gate/internal/worktree"
)

// Clean removes the contract's cleanup roots, and returns those that existed, relative to the top of the tree. If any of them is
// not safe to remove, it removes none. A dry run only lists them.
func (s *Site) Clean(ctx context.Context, profile string, dryRun bool) (removed []string, err error) {
	d, err := s.readContract(profile)
	if err != nil {
		return nil, err
	}
	paths, err := s.removable(ctx, d)
	if err != nil || dryRun {
		return paths, err
	}
	// An os.Root reaches nothing outside the tree, even if a path has become a link since it was checked.
	top, err := os.OpenRoot(s.tree.Top)
	if err != nil {
		return nil, err
	}
	defer func() { _ = top.Close() }()
	for i, path := range paths {
		if err := top.RemoveAll(path); err != nil {
			return paths[:i], err
		}
	}
	return paths, nil
}

// removable returns the cleanup roots that exist. It fails if one of them is not safe to remove.
func (s *Site) removable(ctx context.Context, d *Diagnosis) (paths []string, err error) {
	for i, name := range d.Contract.Cleanup.Roots {
		path := filepath.Join(d.Root, name)
		if filepath.IsAbs(name) {
			path = filepath.Clean(name)
		}
		resolved, missing := resolve(path)
		if missing != nil && !errors.Is(missing, fs.ErrNotExist) {
			return nil, missing
		}
		reason := s.whyProtected(path)
		switch {
		case reason != "" || missing != nil:
		case resolved != path:
			reason = "is reached through a link"
		default:
			tracked, err := worktree.Tracked(ctx, path)
			if err != nil {
				return nil, err
			} else if tracked != "" {
				reason = "holds " + s.fromTop(tracked) + ", which git tracks"
			}
		}
		if reason != "" {
			return nil, fmt.Errorf("%s: cleanup.roots[%d]: %q %s, so nothing is removed; name a folder of the task's own", s.fromTop(s.Path), i, name, reason)
		}
		if missing == nil {
			paths = append(paths, s.fromTop(path))
		}
	}
	return paths, nil
}

// whyProtected returns the reason why a path must not be removed, judging by its name alone, or "".
func (s *Site) whyProtected(path string) string {
	data, _ := resolve(s.DataFolder)
	contract, _ := resolve(s.Path)
	switch {
	case !contracts.Inside(s.tree.Top, path):
		return "lies outside the repository"
	case contracts.Inside(path, s.Path) || contracts.Inside(path, contract):
		return "holds the contract"
	case slices.Contains(strings.Split(strings.ToLower(s.fromTop(path)), "/"), ".git"):
		return "is git's own"
	case s.DataFolder != "" && (contracts.Inside(path, data) || contracts.Inside(data, path) && !contracts.Inside(data, s.tree.Top)):
		return "holds ebo's data"
	}
	return ""
}
