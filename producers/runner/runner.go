// Package runner freezes studies and runs them. docs/studies.md is the manual.
//
// The work has three parts. load.go and freeze.go turn a file into a frozen study. plan.go and keep.go compare that with the log,
// and queue.go hands out what is left. attempt.go runs one attempt, and reverify.go verifies an ended one again.
// A lab is a study too: freeze_lab.go freezes it, and lane.go runs a lane as an attempt, on an app that world.go serves.
//
// Runners share nothing but the log, and coordinate through optimistic concurrency. All facts about a run have one subject,
// and each is appended only if the previous one is still the last. So only one runner claims a run, and its attempt is ended
// either by that runner or by a process that finds the runner dead, never by both.
package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/internal/recording"
	"github.com/ebo/ebo/producers/runner/internal/labfile"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/streams"
)

// Config configures a runner's access to the log and to this machine.
type Config struct {
	// Spool has the connection to the log, and the adapters.
	Spool *recording.Spool
	// Data is the data folder, in which the runners of one machine register themselves.
	Data string
	// Notice receives messages for the user. It may be called concurrently.
	Notice    func(string)
	Selection Selection
	Lab       LabOptions
}

// LabOptions is what the command line says of a lab's manifest.
type LabOptions = labfile.Options

// Options configures one call of [Runner.Run].
type Options struct {
	// Parallel is how many attempts run at once. Zero means one, or for a lab as many as its manifest says.
	Parallel  int
	Heartbeat time.Duration
	// Ended is called for each attempt that this runner ends. It may be called concurrently.
	Ended func(*study.Result)
	// Reverified is called likewise for each attempt that it verifies again, with the new verdict.
	Reverified func(*study.Result, *study.Verdict)
}

// DefaultHeartbeat is the time between two heartbeats.
const DefaultHeartbeat = 5 * time.Second

// Runner works on one revision of a study.
type Runner struct {
	Config
	options   Options
	id        string
	node      *streams.Reconnector
	spool     recording.Spool
	launchers studyfile.Launchers
	scratch   *scratch
	folder    Folder

	frozen study.Frozen
	// fromFile is set if this runner froze the study, and so has its blobs in the scratch folder.
	fromFile   bool
	tasks      map[string]*study.Task
	conditions map[string]*condition
}

// New returns a runner, which must be closed, for a study file or for a study in the log.
// It appends nothing.
func New(ctx context.Context, config Config, name string) (*Runner, error) {
	r := &Runner{
		Config: config, id: contracts.NewID(), node: newReconnector(config), spool: *config.Spool,
		launchers: studyfile.Launchers{commandHarness: commandLauncher{}},
		tasks:     map[string]*study.Task{}, conditions: map[string]*condition{},
	}
	r.spool.Dialer = sharedDialer(r.node)
	r.folder = Folder{Data: config.Data, Spool: &r.spool, WithLog: r.node.Retry, own: r.id}
	for _, adapter := range r.spool.Adapters {
		if launcher, ok := adapter.(contracts.Launcher); ok {
			r.launchers[adapter.Harness().Name] = launcher
		}
	}
	var err error
	if r.scratch, err = newScratch(config.Data, r.id); err != nil {
		return nil, fmt.Errorf("make a folder for the workspaces: %w", err)
	}
	if err := r.load(ctx, name); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	for i, task := range r.frozen.Tasks {
		r.tasks[task.ID] = &r.frozen.Tasks[i]
	}
	for _, c := range r.frozen.Conditions {
		r.conditions[c.ID] = &condition{Condition: c}
	}
	if err := r.checkSelection(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close removes the runner's folder.
func (r *Runner) Close() error {
	r.node.Close()
	return r.scratch.remove()
}

// Status returns the revision's progress. Prepare must have been called.
func (r *Runner) Status(ctx context.Context) (*study.Status, error) {
	return ask(ctx, r.node, query.Study, r.frozen.Name())
}

// Run carries out a plan from [Runner.Prepare]. It returns once every selected run has ended, including those of other runners,
// which it takes over if they die. Check must have found no problem. When the context ends, the attempts under way are
// interrupted and recorded.
func (r *Runner) Run(ctx context.Context, plan *Plan, options Options) error {
	options.Parallel = r.parallel(options.Parallel)
	r.options = options
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	graceCtx, release := withGrace(ctx, 30*time.Second)
	defer release()
	if err := r.sendHeartbeat(ctx, false); err != nil {
		return err
	}
	var background sync.WaitGroup
	backgroundCtx, stopBackground := context.WithCancel(graceCtx)
	background.Go(func() {
		every(backgroundCtx, options.Heartbeat, func() {
			if err := r.sendHeartbeat(backgroundCtx, false); err != nil && backgroundCtx.Err() == nil {
				fail(err)
			}
		})
	})
	r.folder.recoverDeadRunners(ctx)
	background.Go(func() { every(backgroundCtx, time.Second, func() { r.folder.recoverDeadRunners(backgroundCtx) }) })
	q := &queue{Runner: r, graceCtx: graceCtx, fail: fail}
	err := q.reverify(ctx, r.toReverify(plan.results))
	if err == nil && r.sharesWorld() {
		q.shared.expect(min(options.Parallel, len(plan.Left)))
		err = r.checkAlone(ctx)
	}
	if err == nil && !r.Selection.Reverify {
		err = q.work(ctx)
	}
	q.shared.close()
	stopBackground()
	background.Wait()
	r.folder.recoverDeadRunners(ctx)
	goneErr := r.sendHeartbeat(graceCtx, true)
	if err != nil {
		return err
	}
	return goneErr
}

// withGrace returns a context that ends a grace period after ctx does, so that there is time to record what happened.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	graceCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return graceCtx, func() {
		stop()
		cancel()
	}
}

// every calls do once in each period, until the context ends.
func every(ctx context.Context, period time.Duration, do func()) {
	for next := period; clock.Pause(ctx, next); {
		began := time.Now()
		do()
		next = period - time.Since(began)
	}
}

func now() contracts.Time { return contracts.TimeOf(time.Now()) }
