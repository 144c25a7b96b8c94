// Package runner freezes studies and runs them. docs/studies.md is the manual.
//
// Runners share nothing but the log. All facts about a run have one subject, and each is
// appended only if the one before it is still the last, so one runner claims a run, and
// either that runner or whoever finds it dead ends the attempt, never both.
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
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/streams"
)

// Config says where a runner works.
type Config struct {
	// Spool reaches the log, and has the adapters.
	Spool *recording.Spool
	// Data is the data folder, in which the runners of one machine make themselves known.
	Data string
	// Notice takes what a person should know meanwhile. It may be called concurrently.
	Notice func(string)
}

// Options say how a runner works.
type Options struct {
	Parallel int
	// RerunFailed has it try again the runs that, as it starts, have ended without success.
	RerunFailed bool
	Heartbeat   time.Duration
	// Ended is told of each attempt that this runner ends. It may be called concurrently.
	Ended func(*study.Result)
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

	frozen study.Frozen
	// fromFile is set if this runner froze the study, and so has its blobs in the scratch folder.
	fromFile   bool
	tasks      map[string]*study.Task
	conditions map[string]*condition
	// ready holds, by task, what its attempts start from.
	ready map[string]*stock
}

// New returns a runner, which must be closed, for a study file or for a study in the log.
// It appends nothing.
func New(ctx context.Context, config Config, name string) (*Runner, error) {
	r := &Runner{
		Config: config, id: contracts.NewID(), node: newReconnector(config), spool: *config.Spool,
		launchers: studyfile.Launchers{}, tasks: map[string]*study.Task{}, conditions: map[string]*condition{}, ready: map[string]*stock{},
	}
	r.spool.Dialer = sharedDialer(r.node)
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
	return r, nil
}

// Close removes the runner's folder.
func (r *Runner) Close() error {
	r.node.Close()
	return r.scratch.remove()
}

// Study returns the revision that the runner works on.
func (r *Runner) Study() *study.Study { return &r.frozen.Study }

// Status returns how the revision stands, once Freeze has put it into the log.
func (r *Runner) Status(ctx context.Context) (*study.Status, error) {
	return ask(ctx, r.node, query.Study, r.frozen.Name())
}

// Run returns once every run has ended, also those of other runners, whose place it takes
// if they die. Check must have found no problem, and Freeze must have been called.
// When the context ends, the attempts under way are interrupted and kept.
func (r *Runner) Run(ctx context.Context, options Options) error {
	r.options = options
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	lasting, release := outlasting(ctx, 30*time.Second)
	defer release()
	if err := r.beat(ctx, false); err != nil {
		return err
	}
	var chores sync.WaitGroup
	working, done := context.WithCancel(lasting)
	chores.Go(func() {
		every(working, options.Heartbeat, func() {
			if err := r.beat(working, false); err != nil && working.Err() == nil {
				fail(err)
			}
		})
	})
	r.sweep(ctx)
	chores.Go(func() { every(working, time.Second, func() { r.sweep(working) }) })
	q := &queue{Runner: r, lasting: lasting, fail: fail}
	err := q.work(ctx)
	done()
	chores.Wait()
	r.sweep(ctx)
	if left := r.beat(lasting, true); err == nil {
		return left
	}
	return err
}

// outlasting returns a context for recording what happened, which ends some time after the given one.
func outlasting(ctx context.Context, patience time.Duration) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(patience, cancel) })
	return lasting, func() {
		forget()
		cancel()
	}
}

func every(ctx context.Context, period time.Duration, do func()) {
	for next := period; clock.Pause(ctx, next); {
		began := time.Now()
		do()
		next = period - time.Since(began)
	}
}

func now() contracts.Time { return contracts.TimeOf(time.Now()) }
