package gate

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/streams"
)

// Audit is a run that has been checked against its facts.
type Audit struct {
	*verification.Run
	// Facts are the run's own facts. Checked counts all of the gate's facts whose hashes were checked.
	Facts   []Fact `json:"facts"`
	Checked int    `json:"checkedFacts"`
	// Files counts the evidence files that were read back from the log and matched their digests.
	Files int `json:"checkedFiles"`

	lastHash string
}

// Fact is one of a run's messages in the log.
type Fact struct {
	Position uint64 `json:"position"`
	SHA256   string `json:"sha256"`

	previous string
	payload  []byte
}

// Status refreshes a run, and makes sure that its facts give the same state as the view.
func (g *Gate) Status(ctx context.Context, id string) (*verification.Run, error) {
	run, err := g.Refresh(ctx, id)
	if run == nil || err != nil {
		return nil, err
	}
	a, err := g.compareWithFacts(ctx, run, run.After)
	if err != nil {
		return nil, err
	}
	return a.Run, nil
}

// Audit is like Status, but checks the gate's chain from its start, and reads back all evidence.
func (g *Gate) Audit(ctx context.Context, id string) (*Audit, error) {
	run, err := g.Refresh(ctx, id)
	if err != nil {
		return nil, err
	} else if run == nil {
		return nil, ErrNoRun
	}
	a, err := g.compareWithFacts(ctx, run, 0)
	if err != nil || a.Verification == nil {
		return a, err
	}
	for _, check := range a.Verification.Checks {
		for _, file := range check.Files {
			if err := g.log.CopyBlob(ctx, io.Discard, file.SHA256); err != nil {
				return nil, fmt.Errorf("the %s of the check %s: %w", file.Kind, check.ID, err)
			}
			a.Files++
		}
	}
	return a, nil
}

// compareWithFacts replays a run from the facts after a position, and compares the result with the run that the view gave. If the
// run has advanced since then, the audit holds its later state.
func (g *Gate) compareWithFacts(ctx context.Context, viewed *verification.Run, after uint64) (*Audit, error) {
	a, agreed := &Audit{}, false
	for m, err := range g.log.Facts(ctx, verification.Fact, viewed.Gate, after) {
		if err == nil && (after == 0 || a.Checked > 0) {
			// Runs before this one may have been erased.
			a.lastHash, err = g.log.PreviousHash(ctx, m, a.lastHash)
		}
		if err == nil {
			err = a.addFact(m, viewed)
		}
		if errors.Is(err, streams.ErrBrokenChain) || errors.Is(err, errIllegal) {
			return nil, fmt.Errorf("run %s cannot be trusted: %w; 'ebo verify' checks the whole log, and a new run starts afresh", viewed.ID, err)
		} else if err != nil {
			return nil, err
		}
		if a.Run != nil && len(a.History) == len(viewed.History) {
			agreed = verification.Digest(a.Run) == verification.Digest(viewed)
		}
	}
	if !agreed {
		return nil, fmt.Errorf("the view of run %s is not what its facts give; 'ebo replay' rebuilds it", viewed.ID)
	}
	return a, nil
}

var errIllegal = errors.New("is no legal step")

func (a *Audit) addFact(m *streams.Message, viewed *verification.Run) (err error) {
	previous := a.lastHash
	a.Checked++
	a.lastHash = m.Hash()
	step, _ := streams.Fact(m, verification.Fact)
	switch {
	case a.Run == nil && step.Run == viewed.ID && step.Plan != nil:
		a.Run, err = verification.Open(&step, viewed.Gate, viewed.After)
	case a.Run != nil && a.Concerns(&step):
		err = a.Apply(&step)
	default:
		return nil
	}
	if err != nil {
		return fmt.Errorf("the fact at position %d %w: %w", m.Position, errIllegal, err)
	}
	payload, err := m.Bytes(nil)
	a.Facts = append(a.Facts, Fact{m.Position, m.Hash(), previous, payload})
	return err
}

// CopyEvidence writes one piece of a check's evidence. The name is stdout, stderr, or the path of an artifact.
func (g *Gate) CopyEvidence(ctx context.Context, w io.Writer, id, check, name string) error {
	run, err := g.lookUp(ctx, id)
	switch {
	case err != nil:
		return err
	case run == nil:
		return ErrNoRun
	case run.Verification == nil:
		return fmt.Errorf("%s, and has no evidence", DescribeState(run))
	}
	for _, result := range run.Verification.Checks {
		if result.ID != check {
			continue
		}
		for _, file := range result.Files {
			if file.Path == name || file.Kind == name && file.Path == "" {
				return g.log.CopyBlob(ctx, w, file.SHA256)
			}
		}
		if name == verification.Stdout || name == verification.Stderr {
			return nil // an empty output is not stored
		}
	}
	return fmt.Errorf("run %s has no %s of a check %q; 'ebo gate status %[1]s' lists what it has", run.ID, name, check)
}
