package worker

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

const counts store.Table[int] = 'n'

// toy is a chain that counts the log's messages, and then multiplies that twice.
type toy struct {
	t      *testing.T
	log    *streams.Log
	dir    string
	factor int
	// hinder, unless nil, is called by the middle projector before its work.
	hinder  func()
	applied atomic.Int64
}

func startLog(t *testing.T) *streams.Log {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	srv, err := server.Start(t.Context(), server.Config{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(srv.Close)
	return srv.Log
}

func newToy(t *testing.T) *toy {
	return &toy{t: t, log: startLog(t), dir: t.TempDir(), factor: 2}
}

func (y *toy) start() *Pipeline {
	times := func(upstream string, factor int, before func()) func(OwnView, Views, string) Write {
		return func(_ OwnView, views Views, id string) Write {
			if before != nil {
				before()
			}
			n, _ := counts.Get(views[upstream], id)
			return func(b *store.Batch, _ Views) { counts.Set(b, id, n*factor) }
		}
	}
	p, err := Start(y.log, y.dir, []Projector{
		{Name: "first", Apply: func(_ context.Context, b *store.Batch, m *streams.Message) error {
			n, _ := counts.Get(b, "all")
			counts.Set(b, "all", n+1)
			b.Touch("all", m.Position)
			y.applied.Add(1)
			return nil
		}},
		{Name: "middle", Version: y.factor, Recompute: times("first", y.factor, y.hinder)},
		{Name: "last", Recompute: times("middle", 10, nil)},
	})
	check(y.t, err)
	return p
}

func (y *toy) append(messages int) {
	for range messages {
		w := y.log.Begin(contracts.Tail{Subject: contracts.NativeSubject("toy", "test", contracts.NewID())})
		check(y.t, w.Append(y.t.Context(), []byte("{}")))
	}
}

func (y *toy) read(p *Pipeline, view string) (n int, err error) {
	err = p.Read(y.t.Context(), view, func(views Views) error {
		n, _ = counts.Get(views[view], "all")
		return nil
	})
	return n, err
}

func (y *toy) expect(p *Pipeline, view string, want int) {
	y.t.Helper()
	if got, err := y.read(p, view); got != want || err != nil {
		y.t.Errorf("the %s view has %d, %v; want %d", view, got, err, want)
	}
}

func TestAProjectorThatLagsHoldsUpOnlyThoseAfterIt(t *testing.T) {
	y, released := newToy(t), make(chan struct{})
	y.hinder = func() { <-released }
	p := y.start()
	defer p.Close()
	y.append(3)
	y.expect(p, "first", 3)
	if status := p.Status(3); status[0].Lag != 0 || status[1].Lag != 3 || status[2].Lag != 3 {
		t.Errorf("got %+v", status)
	}
	close(released)
	y.expect(p, "last", 60)
}

func TestAProjectorThatFailsIsNamedAndGivesNoNumber(t *testing.T) {
	y := newToy(t)
	y.hinder = func() { panic(errors.New("out of order")) }
	p := y.start()
	defer p.Close()
	y.append(3)
	for _, view := range []string{"middle", "last"} {
		if _, err := y.read(p, view); err == nil || !strings.Contains(err.Error(), "the middle view is stopped") {
			t.Errorf("reading %s: %v", view, err)
		}
	}
	y.append(1)
	y.expect(p, "first", 4)
}

func TestANewVersionRebuildsItsViewAndThoseAfterIt(t *testing.T) {
	y := newToy(t)
	p := y.start()
	y.append(3)
	y.expect(p, "last", 60)
	p.Close()
	y.factor = 5
	p = y.start()
	defer p.Close()
	y.expect(p, "last", 150)
	if applied := y.applied.Load(); applied != 3 {
		t.Errorf("the first view read %d messages of 3", applied)
	}
}

func TestACheckFindsAViewThatTheLogDoesNotGive(t *testing.T) {
	y := newToy(t)
	p := y.start()
	y.append(2)
	y.expect(p, "last", 40)
	p.Close()
	// A projector that has changed and kept its version.
	p, err := Start(y.log, y.dir, []Projector{{Name: "first", Apply: func(_ context.Context, b *store.Batch, _ *streams.Message) error {
		counts.Set(b, "all", -1)
		return nil
	}}})
	check(t, err)
	defer p.Close()
	replayed, err := p.Replay(t.Context(), nil, true)
	check(t, err)
	if replayed[0].Differences != 1 {
		t.Errorf("got %+v", replayed)
	}
	y.expect(p, "first", 2)
	_, err = p.Replay(t.Context(), nil, false)
	check(t, err)
	y.expect(p, "first", -1)
}

func TestTheStatusShowsAReplayWhileItLasts(t *testing.T) {
	y := newToy(t)
	var p *Pipeline
	var replaying atomic.Bool
	held, released := make(chan struct{}), make(chan struct{})
	y.hinder = func() {
		if replaying.CompareAndSwap(true, false) {
			close(held)
			<-released
		}
	}
	p = y.start()
	defer p.Close()
	y.append(3)
	y.expect(p, "last", 60)
	replaying.Store(true)
	ended := make(chan error)
	go func() {
		_, err := p.Replay(t.Context(), []string{"middle"}, false)
		ended <- err
	}()
	<-held
	// The new views start to work just before the pipeline lists them.
	check(t, p.until(t.Context(), func() bool { return p.rebuilding != nil }))
	if status := p.Status(3); status[0].Replay != nil || status[1].Replay == nil || status[2].Replay.Percent() != 0 {
		t.Errorf("during a replay: %+v", status)
	}
	close(released)
	check(t, <-ended)
	if status := p.Status(3); status[1].Replay != nil || status[2].Replay != nil {
		t.Errorf("after a replay: %+v", status)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
