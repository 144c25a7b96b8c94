package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate/internal/worktree"
)

// PlanOptions say how a run is planned.
type PlanOptions struct {
	// Approved is a person's yes to the contract. Without it the run is only prepared, which is what CI does.
	Approved     bool
	By           verification.Actor
	AllowDirty   bool
	Profile      string
	ContextFiles []string
	// Warn is called for each field of the contract that the gate does not know.
	Warn func(string)
}

// Plan freezes the contract, with any context, in a new run. An earlier run stays as it is.
func (g *Gate) Plan(ctx context.Context, o PlanOptions) (*verification.Run, error) {
	latest, err := g.Refresh(ctx, "")
	switch {
	case err != nil:
		return latest, err
	case o.Approved && o.By != verification.Human:
		return latest, errors.New("only a person approves a contract; CI runs 'ebo gate plan prepared --by ci'")
	case !o.Approved && o.By != verification.CI:
		return latest, errors.New("only CI prepares a run; a person runs 'ebo gate plan approved --by human'")
	}
	snapshots, err := readContext(o.ContextFiles)
	if err != nil {
		return latest, err
	}
	var warnings []string
	run, err := g.advance(ctx, "", func(latest *verification.Run) (*verification.Step, error) {
		if latest != nil && latest.State.Active() {
			return nil, fmt.Errorf("cannot plan: %s; finish it, or end it with 'ebo gate cancel %s --by human --reason TEXT'", DescribeState(latest), latest.ID)
		}
		f, err := g.freeze(ctx, o.Profile)
		if err != nil {
			return nil, err
		}
		if dirty := g.withoutGateFiles(f.dirty, o.ContextFiles); len(dirty) > 0 && !o.AllowDirty {
			return nil, fmt.Errorf("the worktree is dirty: %s; commit or stash that, or plan with --allow-dirty", worktree.ListPaths(dirty))
		}
		step := stepTo(verification.Planned, o.By, "a person approved the contract")
		if !o.Approved {
			step.Reason = "CI prepared the run, which is no approval"
		}
		step.Plan = &f.Plan
		warnings = f.warnings
		f.ContractApproved, f.AllowDirty = o.Approved, o.AllowDirty
		f.Context, f.ContextHash = snapshots, verification.ContextHash(snapshots)
		return step, nil
	})
	for _, warning := range warnings {
		o.Warn(warning)
	}
	return run, err
}

type frozenPlan struct {
	verification.Plan
	dirty, warnings []string
}

func (g *Gate) freeze(ctx context.Context, profile string) (*frozenPlan, error) {
	d, err := g.readContract(profile)
	if err != nil {
		return nil, err
	}
	if open := d.Contract.Task.Ambiguities; len(open) > 0 {
		return nil, fmt.Errorf("the contract has open ambiguities; settle each, and remove it from %s:\n  %s", g.fromTop(g.Path), strings.Join(open, "\n  "))
	}
	now, err := g.snapshot(ctx, d.Contract)
	plan := verification.Plan{
		Path: strings.ToValidUTF8(g.Path, "?"), Contract: *d.Contract, ContractDigest: d.Digest, ChosenProfile: profile, Baseline: now.Source,
	}
	return &frozenPlan{plan, now.Dirty, d.Warnings}, err
}

// withoutGateFiles removes from the paths the files that a person writes in order to plan: the contract, the policy and the
// context.
func (g *Gate) withoutGateFiles(paths, contextFiles []string) []string {
	for _, own := range append([]string{g.Path, g.policy()}, contextFiles...) {
		if own, err := resolve(own); err == nil {
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == g.fromTop(own) })
		}
	}
	return paths
}

// Start begins the work on a planned run.
func (g *Gate) Start(ctx context.Context) (*verification.Run, error) {
	return g.refreshAndAdvance(ctx, "", "start", func(*verification.Run) (*verification.Step, error) {
		return stepTo(verification.Implementing, verification.Agent, "the work began"), nil
	}, verification.Planned)
}

// Retry opens a run that supersedes the latest. It takes the contract as it is now, which
// keeps a person's approval only if it has not changed.
func (g *Gate) Retry(ctx context.Context) (*verification.Run, error) {
	return g.refreshAndAdvance(ctx, "", "retry", func(old *verification.Run) (*verification.Step, error) {
		f, err := g.freeze(ctx, old.ChosenProfile)
		if err != nil {
			return nil, err
		}
		step := stepTo(verification.Implementing, verification.Agent, "a retry of "+old.ID)
		same := f.ContractDigest == old.ContractDigest
		if !same {
			step.Reason += ", under a changed contract"
		}
		step.Plan = &f.Plan
		f.Supersedes = old.ID
		f.ContractApproved = old.ContractApproved && same
		f.AllowDirty, f.Context, f.ContextHash = old.AllowDirty, old.Context, old.ContextHash
		return step, nil
	}, verification.Blocked, verification.Stale, verification.Cancelled)
}
