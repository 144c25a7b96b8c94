package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner"
	"github.com/ebo/ebo/streams"
)

func runCommand(a *app) *cobra.Command {
	var (
		options runner.Options
		dry     bool
	)
	cmd := &cobra.Command{
		Use:   "run STUDY",
		Short: "Try a study's tasks under each of its conditions",
		Long: "Run what is left of a study: a file, or the ID or ID@REVISION of one that is in the log. Any number of\n" +
			"these commands share the work, and each returns once all runs have ended.\n\n" +
			"This is no sandbox: the agents run commands as you.",
		Example: "  ebo init\n  ebo run study.yaml --dry-run\n  ebo run study.yaml --parallel 4",
		Args:    needs("a STUDY, such as the study.yaml that 'ebo init' writes"),
		PreRunE: func(*cobra.Command, []string) error {
			const maxParallel = 256
			if options.Parallel < 1 || options.Parallel > maxParallel {
				return contracts.Usagef("--parallel is from 1 to %d", maxParallel)
			}
			if options.Heartbeat < 100*time.Millisecond || options.Heartbeat > time.Hour {
				return contracts.Usagef("--heartbeat is from 100ms to 1h")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			spool, err := importing.Spool(a.target)
			if err != nil {
				return err
			}
			progress := &render.StudyProgress{Printer: *a.warn, Terminal: a.progress.Terminal}
			r, err := runner.New(cmd.Context(), runner.Config{
				Spool: spool, Data: string(a.target.Folder), Notice: progress.Notice,
			}, args[0])
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, r.Close()) }()
			needed, err := r.Check(cmd.Context())
			switch {
			case err != nil:
				return err
			case dry:
				return errors.Join(a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
					return a.dryRun(ctx, conn, r.Study(), needed, options.RerunFailed)
				})(cmd, nil), unmet(needed))
			case unmet(needed) != nil:
				return unmet(needed)
			}
			return a.runStudy(cmd.Context(), r, options, progress)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Parallel, "parallel", 1, "run this `number` of attempts at once")
	flags.BoolVar(&dry, "dry-run", false, "print the matrix and check the prerequisites; run nothing and store nothing")
	flags.BoolVar(&options.RerunFailed, "rerun-failed", false, "also try again each run that did not complete, or did not pass its verifier")
	flags.DurationVar(&options.Heartbeat, "heartbeat", runner.DefaultHeartbeat, "the `time` between heartbeats; after three missed ones this runner counts as dead")
	return cmd
}

// unmet names every prerequisite that is missing, and each of them once.
func unmet(needed []study.Prerequisite) error {
	var lines []string
	seen := map[[2]string]bool{}
	for _, p := range needed {
		if key := [2]string{p.Needs, p.Problem}; p.Problem != "" && !seen[key] {
			seen[key], lines = true, append(lines, fmt.Sprintf("  %s needs %s: %s", p.Of, p.Needs, p.Problem))
		}
	}
	if lines == nil {
		return nil
	}
	return errors.New("the study cannot run here, so nothing was started:\n" + strings.Join(lines, "\n"))
}

func (a *app) dryRun(ctx context.Context, conn *nats.Conn, s *study.Study, needed []study.Prerequisite, rerunFailed bool) error {
	revisions, err := streams.All(ctx, conn, query.Studies, s.ID)
	var (
		results []*study.Result
		others  []string
	)
	for _, known := range revisions {
		switch {
		case known.Derived: // what came in a bundle was not run here
		case known.Revision == s.Revision:
			results, err = streams.All(ctx, conn, query.StudyResults, s.Name())
		case known.Attempts > 0:
			others = append(others, known.Revision)
		}
	}
	if err != nil {
		return err
	}
	plan := &render.Plan{Status: *study.NewStatus(s, slices.Values(results)), Prerequisites: needed, Left: runner.Left(s, results, rerunFailed)}
	plan.Others = others
	return errors.Join(emit(a, plan, a.print.Plan), a.out.Flush())
}

func (a *app) runStudy(ctx context.Context, r *runner.Runner, options runner.Options, progress *render.StudyProgress) error {
	if err := r.Freeze(ctx); err != nil {
		return err
	}
	status, err := r.Status(ctx)
	if err != nil {
		return err
	}
	// The projectors' own bar would be drawn over those of the cells.
	ctx = streams.WithProgress(ctx, func(streams.Progress) {})
	a.progress.Clear()
	progress.Begin(status, options.RerunFailed)
	var watching sync.WaitGroup
	watch, stop := context.WithCancel(ctx)
	if progress.Terminal != nil {
		watching.Go(func() {
			for rest := time.Duration(0); watch.Err() == nil; {
				select {
				case <-time.After(max(rest, 500*time.Millisecond)):
				case <-watch.Done():
				}
				began := time.Now()
				if status, err := r.Status(watch); err == nil {
					progress.Update(status)
				}
				rest = 10 * time.Since(began)
			}
		})
	}
	options.Ended = progress.Ended
	failed := r.Run(ctx, options)
	stop()
	watching.Wait()
	progress.End()

	// The summary is wanted after Ctrl-C too.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if ctx.Err() != nil {
		defer time.AfterFunc(3*time.Second, cancel).Stop()
		failed = errors.New("interrupted; what ran is kept, and the same command goes on from here")
	}
	if status, err = r.Status(last); err == nil {
		err = errors.Join(emit(a, status, a.print.Study), a.out.Flush())
	}
	if failed != nil {
		return failed
	}
	return err
}
