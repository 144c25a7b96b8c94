package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// Release returns the facts of some attempts' runs, so that they can be erased: they quote the harness
// and the verifier. A run that such an attempt ended first gets that end again, without any text.
// Otherwise it would be run once more, and an erasure would change a study's result.
func Release(ctx context.Context, log *streams.Log, attempts []string) (released []*streams.Message, err error) {
	runs, held := map[study.Run]bool{}, map[string]bool{}
	for m, err := range log.On(ctx, contracts.FactPattern(study.FactRun)) {
		if err != nil {
			return nil, err
		}
		if a, ok := streams.Fact(m, study.FactRun); ok && slices.Contains(attempts, a.ID()) {
			released, runs[a.Run], held[a.ID()] = append(released, m), true, a.End == nil
		}
	}
	for _, id := range attempts {
		if held[id] {
			return nil, fmt.Errorf("a runner is still at work on %s, and would store more of it; let it end or stop the runner first", id)
		}
	}
	for run := range runs {
		if err := decideOn(ctx, log, run, func(last study.Attempt) *study.Attempt {
			if !slices.Contains(attempts, last.ID()) {
				return nil
			}
			return withoutText(last)
		}); err != nil {
			return nil, err
		}
	}
	return released, nil
}

func withoutText(a study.Attempt) *study.Attempt {
	const reason = "an operator has erased its records"
	if a.Launch != nil {
		a.Launch = &study.Launch{SHA256: a.Launch.SHA256, Version: a.Launch.Version}
	}
	if a.End != nil {
		a.End.Reason = reason
	}
	if a.Diff != nil {
		a.Diff.Source = ""
	}
	if v := a.Verdict; v != nil {
		if a.Verdict = (&study.Verdict{Status: v.Status, Digest: v.Digest, Checked: v.Checked}); v.Reason != "" {
			a.Verdict.Reason = reason
		}
	}
	return &a
}
