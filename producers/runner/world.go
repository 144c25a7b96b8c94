package runner

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/browser"
	"github.com/ebo/ebo/producers/runner/internal/mail"
	"github.com/ebo/ebo/producers/runner/internal/subject"
	"github.com/ebo/ebo/producers/runner/internal/tree"
)

// world is what a lane acts on: an instance of the app with its catch for mail. It is one lane's, or else all lanes share it.
type world struct {
	id  string
	lab *study.Lab
	dir string
	// app is nil for an app that was running already, and catch for a lab without mail.
	app   *subject.App
	catch *mail.Catch
	// err says why the world cannot be used.
	err error

	stopProbing func()
	// probing is held while a checkpoint is taken. checkpoints holds the first, and each that differs from the one before.
	probing     sync.Mutex
	checkpoints []study.Checkpoint
}

// maxCheckpoints bounds the changes that are noted while lanes are at work.
const maxCheckpoints = 200

// openWorld starts a world, which must be closed even if it has an error.
func (q *queue) openWorld(ctx context.Context, task *study.Task, archive string) *world {
	w := &world{id: contracts.NewID(), lab: q.frozen.Lab, stopProbing: func() {}}
	if w.lab.App.Serve == nil {
		return w
	}
	w.err = w.serve(ctx, q, task, archive)
	if w.err == nil && w.probed() {
		_, w.err = w.checkpoint(ctx)
	}
	if w.err == nil && w.probed() && w.lab.Concurrency > 1 {
		probeCtx, stop := context.WithCancel(ctx)
		var prober sync.WaitGroup
		// A probe that fails meanwhile leaves a longer gap. The one at each lane's end must succeed.
		prober.Go(func() { every(probeCtx, 2*time.Second, func() { _, _ = w.checkpoint(probeCtx) }) })
		w.stopProbing = func() {
			stop()
			prober.Wait()
		}
	}
	return w
}

func (w *world) serve(ctx context.Context, q *queue, task *study.Task, archive string) (err error) {
	if w.dir, err = os.MkdirTemp(q.scratch.dir, "app"); err != nil {
		return err
	}
	files, home, temp := filepath.Join(w.dir, workspaceDir), filepath.Join(w.dir, homeDir), filepath.Join(w.dir, tempDir)
	if err := errors.Join(os.Mkdir(home, 0o700), os.Mkdir(temp, 0o700), tree.Unpack(ctx, archive, files)); err != nil {
		return err
	}
	config := subject.Config{App: w.lab.App, Dir: files, Env: environment(task.Env, homeEnv(home, temp)), Alone: w.lab.Shared || q.options.Parallel == 1}
	if w.lab.Mail != nil {
		if w.catch, err = mail.Start(); err != nil {
			return err
		}
		config.Values = w.catch.Env(w.lab.Mail)
	}
	w.app, err = subject.Start(ctx, config)
	return err
}

func (w *world) close() {
	w.stopProbing()
	if w.app != nil {
		w.app.Stop()
	}
	if w.catch != nil {
		w.catch.Close()
	}
	if w.dir != "" {
		_ = tree.Remove(w.dir) // the runner's Close tries again, and says so if it fails
	}
}

func (w *world) probed() bool { return w.app != nil && len(w.lab.App.Serve.Checkpoints) > 0 }

func (w *world) checkpoint(ctx context.Context) (study.Checkpoint, error) {
	w.probing.Lock()
	defer w.probing.Unlock()
	digest, err := w.app.Checkpoint(ctx)
	c, n := study.Checkpoint{Time: now(), Digest: digest}, len(w.checkpoints)
	if err == nil && (n == 0 || n < maxCheckpoints && w.checkpoints[n-1].Digest != digest) {
		w.checkpoints = append(w.checkpoints, c)
	}
	return c, err
}

// checkpointsSince takes a checkpoint, and returns those from the last before a time up to that one.
func (w *world) checkpointsSince(ctx context.Context, from contracts.Time) ([]study.Checkpoint, error) {
	last, err := w.checkpoint(ctx)
	if err != nil {
		return nil, err
	}
	w.probing.Lock()
	defer w.probing.Unlock()
	var since []study.Checkpoint
	for _, c := range w.checkpoints {
		if c.Time <= from {
			since = nil
		}
		if c.Time < last.Time {
			since = append(since, c)
		}
	}
	return append(since, last), nil
}

// routes returns all that a lane's browser may reach.
func (w *world) routes(lane *study.Lane) ([]browser.Route, error) {
	start, err := url.Parse(lane.URL)
	if err != nil {
		return nil, err
	}
	if w.app == nil {
		return []browser.Route{{Origin: &url.URL{Scheme: start.Scheme, Host: start.Host}}}, nil
	}
	routes := []browser.Route{{Origin: w.app.Real}, {Origin: w.app.Declared, To: w.app.Real}}
	if w.catch == nil || lane.Address == "" {
		return routes, nil
	}
	// A link must lead to the origin that has the lane's cookies.
	var origins []string
	for _, origin := range slices.DeleteFunc([]string{w.lab.Mail.LinkOrigin, w.app.Declared.String()}, func(o string) bool { return o == "" }) {
		origins = append(origins, origin+"/", w.app.Real.String()+"/")
	}
	inbox := &url.URL{Scheme: "http", Host: "127.0.0.1:" + strconv.Itoa(w.lab.Mail.InboxPort)}
	return append(routes, browser.Route{Origin: inbox, Handler: w.catch.Inbox(lane.Address, strings.NewReplacer(origins...))}), nil
}

// redact takes what the mails have told out of a text.
func (w *world) redact(text string) string {
	if w.catch == nil {
		return text
	}
	return w.catch.Redact(text)
}

// sharedWorld is the world that the first lane to ask for it starts, for all.
type sharedWorld struct {
	once  sync.Once
	world *world

	mu sync.Mutex
	// awaited is how many lanes of the first wave have neither a browser nor an end yet. allReady is closed when that is none.
	awaited  int
	allReady chan struct{}
}

func (s *sharedWorld) close() {
	if s.world != nil {
		s.world.close()
	}
}

func (s *sharedWorld) expect(lanes int) {
	s.awaited, s.allReady = max(lanes, 1), make(chan struct{})
}

func (s *sharedWorld) arrive() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.awaited--; s.awaited == 0 {
		close(s.allReady)
	}
}

// awaitOthers lets lanes begin together, however long each browser took to start.
func (s *sharedWorld) awaitOthers(ctx context.Context) {
	select {
	case <-s.allReady:
	case <-time.After(30 * time.Second): // a cap may have kept a lane from starting
	case <-ctx.Done():
	}
}
