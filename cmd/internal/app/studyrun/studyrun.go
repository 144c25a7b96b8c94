// Package studyrun is 'ebo run': it plans a study, or runs it while it reports progress.
package studyrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner"
	"github.com/ebo/ebo/streams"
)

// Plan is the result of a dry run.
type Plan struct {
	runner.Plan   `json:",inline"`
	Prerequisites []study.Prerequisite `json:"prerequisites"`
}

// Unmet returns an error that names each missing prerequisite once, or nil if none is missing.
func Unmet(prerequisites []study.Prerequisite) error {
	var lines []string
	seen := map[[2]string]bool{}
	for _, p := range prerequisites {
		if key := [2]string{p.Needs, p.Problem}; p.Problem != "" && !seen[key] {
			seen[key] = true
			lines = append(lines, fmt.Sprintf("  %s needs %s: %s", p.Of, p.Needs, p.Problem))
		}
	}
	if lines == nil {
		return nil
	}
	return errors.New("the study cannot run here, so nothing was started:\n" + strings.Join(lines, "\n"))
}

// Progress is told how a study is going. Its methods are called from several goroutines.
type Progress interface {
	Begin(*runner.Plan, runner.Selection)
	// Update is called periodically if WantsUpdates returns true.
	WantsUpdates() bool
	Update(*study.Status)
	// Ended is called for each attempt that this runner finishes.
	Ended(*study.Result)
	// Reverified is called for each attempt that this runner verifies again.
	Reverified(*study.Result, *study.Verdict)
	End()
}

// Run freezes a study and runs what is left of it. It returns the study's last status whenever
// that is known, even together with an error such as an interruption.
func Run(ctx context.Context, r *runner.Runner, options runner.Options, progress Progress) (*study.Status, error) {
	plan, err := r.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	// The projectors' own progress bar would be drawn over the bars of the study.
	ctx = streams.WithProgress(ctx, func(streams.Progress) {})
	progress.Begin(plan, r.Selection)
	var polling sync.WaitGroup
	pollCtx, stopPolling := context.WithCancel(ctx)
	if progress.WantsUpdates() {
		polling.Go(func() { poll(pollCtx, r, progress) })
	}
	options.Ended, options.Reverified = progress.Ended, progress.Reverified
	runErr := r.Run(ctx, plan, options)
	stopPolling()
	polling.Wait()
	progress.End()

	// The status is wanted after Ctrl-C too, but then with a short timeout.
	statusCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if ctx.Err() != nil {
		defer time.AfterFunc(3*time.Second, cancel).Stop()
		runErr = errors.New("interrupted; what ran is kept, and the same command goes on from here")
	}
	status, err := r.Status(statusCtx)
	if err != nil {
		return nil, cmp.Or(runErr, err)
	}
	return status, runErr
}

// poll updates the progress until the context ends. It backs off so that asking takes at most a tenth of the time.
func poll(ctx context.Context, r *runner.Runner, progress Progress) {
	const minInterval = 500 * time.Millisecond
	interval := minInterval
	for ctx.Err() == nil {
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
		began := time.Now()
		if status, err := r.Status(ctx); err == nil {
			progress.Update(status)
		}
		interval = max(minInterval, 10*time.Since(began))
	}
}
