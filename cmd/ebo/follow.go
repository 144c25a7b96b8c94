package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// runReconnecting runs a task that has no end of its own, first on conn and then on a
// connection to each node that follows, until the task fails or the context ends.
func (a *app) runReconnecting(ctx context.Context, conn *nats.Conn, role streams.Role, task func(*nats.Conn) error) error {
	a.releaseNode()
	reconnector := streams.NewReconnector(a.target.Dialer(role), streams.ReconnectOptions{})
	reconnector.Adopt(conn)
	defer reconnector.Close()
	var lastInterruption time.Time
	return reconnector.Run(ctx, task, func(err error) {
		// A node that is stopping interrupts the task several times in quick succession. That is reported once.
		if time.Since(lastInterruption) > time.Second {
			if a.target.HasNoWorker(err) {
				a.warn.Say("no worker answers; waiting for one")
			} else {
				a.warn.Say("the node went away; waiting for the next")
			}
		}
		lastInterruption = time.Now()
	})
}

// follower imports files as they are written.
type follower struct {
	*app
	paths  []string
	labels map[string]string
	// quiet suppresses the reports of what was added, but not the warnings.
	quiet bool
	// warnedTypes holds the unmapped native types that a warning has been printed for.
	warnedTypes map[string]bool
}

func (a *app) newFollower(paths []string, labels map[string]string) (*follower, error) {
	if slices.Contains(paths, importer.Stdin) {
		return nil, contracts.Usagef("standard input cannot be followed; 'ebo capture -- COMMAND' records a command's output as it comes")
	}
	for _, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			a.warn.Say("%s does not exist; waiting for it", render.Line(path))
		}
	}
	if len(paths) == 0 {
		paths = harness.UsualFolders()
	}
	return &follower{app: a, paths: paths, labels: labels, warnedTypes: map[string]bool{}}, nil
}

// follow returns when the context ends, or the log fails.
func (f *follower) follow(ctx context.Context, conn *nats.Conn) error {
	// Progress is discarded, or a bar would be drawn for each line that a harness writes.
	ctx = streams.WithProgress(ctx, func(streams.Progress) {})
	im, err := importing.NewImporter(ctx, conn, f.target, f.labels)
	if err != nil {
		return err
	}
	spool, err := importing.Spool(f.target)
	if err != nil {
		return err
	}
	return im.Follow(ctx, importer.FollowOptions{
		Paths:       f.paths,
		OnReady:     func() { f.warn.Say("following %s; Ctrl-C ends it", render.Count(len(f.paths), "path")) },
		ExtraImport: func(ctx context.Context) (importer.Result, error) { return spool.Deliver(ctx, im.Log) },
		Report:      func(result importer.Result) { f.report(ctx, conn, result) },
	})
}

func (f *follower) report(ctx context.Context, conn *nats.Conn, result importer.Result) {
	for _, failed := range result.Failed {
		f.warn.Say("%s", render.Line(failed.Path+": "+failed.Reason+"; trying again later"))
	}
	// The query may outlive the context by a second, so that what was added just before an interruption is still reported.
	queryCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	imported, err := importing.Summarise(queryCtx, conn, result)
	if err != nil || result.Bytes == 0 {
		return // If the node has failed, follow returns that error.
	}
	if !f.quiet {
		_ = errors.Join(emit(f.app, imported, f.print.ImportLine), f.out.Flush())
	}
	for _, receipt := range imported.Problems {
		// A file that is being written often ends in a partial record, and has the same unmapped type many times.
		receipt.Torn = false
		receipt.Problems = slices.DeleteFunc(receipt.Problems, func(p contracts.Problem) bool {
			known := f.warnedTypes[p.Type]
			f.warnedTypes[p.Type] = p.Type != ""
			return known
		})
	}
	f.warn.ImportWarnings(imported)
}

// serveFollowing follows files for as long as this process's own node runs. It retries after any failure, such as a full
// disk, because nobody is there to restart it.
func (f *follower) serveFollowing(ctx context.Context) {
	const retryInterval = 10 * time.Second
	f.quiet = true
	for {
		conn, err := f.target.Await(ctx, streams.Publisher)
		if err != nil {
			return
		}
		err = f.follow(ctx, conn)
		conn.Close()
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryInterval):
			f.warn.Say("following starts again after a failure: %s", render.Line(err.Error()))
		}
	}
}
