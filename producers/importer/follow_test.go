package importer

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/producers/internal/logtest"
)

const (
	soon  = 20 * time.Millisecond
	never = time.Hour
)

// watchesOnly finds changes through watches, without polling or rescans.
var watchesOnly = tuning{poll: never, rescan: never, verifyAfter: never, watches: 100}

// follow starts a follower, and waits until it is ready. The returned function stops it, and returns the sum of its reports.
func (f fixture) follow(p tuning, paths ...string) (end func() Result) {
	ctx, cancel := context.WithCancel(f.t.Context())
	im := f.importer()
	listening := make(chan struct{})
	ended := make(chan struct{})
	var all Result
	go func() {
		defer close(ended)
		_ = im.Follow(ctx, FollowOptions{Paths: paths, OnReady: func() { close(listening) }, Report: all.Add, tuning: &p})
	}()
	end = func() Result { cancel(); <-ended; return all }
	f.t.Cleanup(func() { end() })
	<-listening
	return end
}

func TestWatchingPollingAndRescanningEachFindEveryChange(t *testing.T) {
	t.Parallel()
	for name, p := range map[string]tuning{
		"watches":     watchesOnly,
		"polls":       {poll: soon, rescan: never, verifyAfter: never},
		"rescans":     {poll: never, rescan: soon, verifyAfter: never},
		"few watches": {poll: soon, rescan: soon, verifyAfter: never, watches: 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("old.jsonl", lines(0, 1))
			f.follow(p, f.dir)
			f.await("old.jsonl", lines(0, 1))
			const deep = "2026/01/05/new.jsonl"
			for _, name := range []string{"old.jsonl", deep} {
				f.write(name, lines(0, 1))
				for _, part := range []string{lines(1, 2)[:30], lines(1, 2)[30:], lines(2, 3)} {
					f.appendTo(name, part)
				}
				f.await(name, lines(0, 3))
			}
			f.expect(deep, lines(0, 3), 1)

			logtest.Check(t, os.Rename(f.path("2026"), f.path("moved")))
			f.write(deep, lines(5, 6))
			f.appendTo("moved/01/05/new.jsonl", lines(3, 4))
			f.await("moved/01/05/new.jsonl", lines(0, 4))
			f.await(deep, lines(5, 6))

			f.write(".old.jsonl.tmp", lines(7, 9))
			logtest.Check(t, os.Rename(f.path(".old.jsonl.tmp"), f.path("old.jsonl")))
			f.await("old.jsonl", lines(7, 9))
			if sources := f.server.Sources(); len(sources) != 3 {
				t.Errorf("there are %d sources; a draft is none", len(sources))
			}
		})
	}
}

func TestPathsMayAppearLater(t *testing.T) {
	f := newFixture(t)
	f.follow(tuning{poll: soon, rescan: never, verifyAfter: never, watches: 100}, f.path("not/yet"), f.path("one.jsonl"))
	for _, name := range []string{"not/yet/a.jsonl", "one.jsonl"} {
		f.write(name, "")
		f.write("beside.jsonl", lines(0, 1))
		f.appendTo(name, lines(0, 2))
		f.await(name, lines(0, 2))
	}
	f.expect("beside.jsonl", "", 0)
}

func TestLargeFilesResumeFromTheirCursor(t *testing.T) {
	f := newFixture(t)
	end := f.follow(watchesOnly, f.dir)
	var total int
	for name, pack := range map[string]func(string) string{"plain": strings.Clone, "gzip": gzipOf, "zstd": zstdOf} {
		for from, to := 0, 3000; to < 3004; from, to = to, to+1 {
			frame := pack(lines(from, to))
			f.appendTo(name, frame[:len(frame)/2])
			time.Sleep(soon) // so that it is likely read while torn
			f.appendTo(name, frame[len(frame)/2:])
			f.await(name, lines(0, to))
		}
		f.expect(name, lines(0, 3003), 1)
		total += len(lines(0, 3003))
	}
	// An acknowledgement that was in flight is not counted.
	if all := end(); all.Sources != 3 || len(all.Failed) > 0 || all.Bytes > int64(total) || all.Bytes < int64(total-len(lines(3002, 3003))) {
		t.Errorf("reported %d bytes of %d sources and the failures %v, want %d of 3", all.Bytes, all.Sources, all.Failed, total)
	}
}

func TestARewriteMistakenForAnAppendIsFoundLater(t *testing.T) {
	f := newFixture(t)
	text := lines(0, 3000)
	f.write("a.jsonl", text)
	f.follow(tuning{poll: never, rescan: soon, verifyAfter: 10 * soon, watches: 100}, f.dir)
	f.await("a.jsonl", text)
	text = strings.Replace(text, `"toy":1500`, `"toy":1555`, 1) + lines(3000, 3001)
	f.put("a.jsonl", text, 0)
	f.await("a.jsonl", text)
	f.expect("a.jsonl", text, 2)
}

func TestAManifestThatComesLastBindsItsFolder(t *testing.T) {
	f := newFixture(t)
	f.follow(watchesOnly, f.dir)
	f.write("run/deep/a.jsonl", lines(0, 2))
	f.await("run/deep/a.jsonl", lines(0, 2))
	f.write("run/toy.manifest", "s-")
	f.appendTo("run/toy.manifest", "1\n")
	logtest.Eventually(t, "the file is bound", func() bool { return f.stored("run/deep/a.jsonl").Binding.Session == "s-1" })
	f.write("run/deep/b.txt", "later")
	f.await("run/deep/b.txt", "later")
}

func TestFollowersAndAnImportShareAFile(t *testing.T) {
	f := newFixture(t)
	f.write("a.jsonl", lines(0, 3000))
	f.follow(watchesOnly, f.dir)
	f.follow(watchesOnly, f.dir)
	for i := 3000; i < 3040; i++ {
		f.appendTo("a.jsonl", lines(i, i+1))
		if i%10 == 0 {
			f.run(f.importer())
		}
	}
	f.await("a.jsonl", lines(0, 3040))
	f.expect("a.jsonl", lines(0, 3040), 1)
}

func TestAFailureIsReportedOnceAndStopsNothing(t *testing.T) {
	f := newFixture(t)
	f.write("bad.gz", "\x1f\x8bnot gzip at all")
	end := f.follow(tuning{poll: soon, rescan: soon, verifyAfter: never}, f.dir)
	for i := range 5 {
		f.write(fmt.Sprint(i), lines(0, 1))
		f.await(fmt.Sprint(i), lines(0, 1))
	}
	if failed := end().Failed; len(failed) != 1 || !strings.HasSuffix(failed[0].Path, "bad.gz") {
		t.Errorf("reported %v", failed)
	}
}

func TestFollowEndsWithTheLogAndCanBeResumed(t *testing.T) {
	f := newFixture(t)
	f.write("a.jsonl", lines(0, 2))
	im := f.importer()
	ended := make(chan error)
	go func() {
		ended <- im.Follow(t.Context(), FollowOptions{Paths: []string{f.dir}, tuning: &tuning{poll: soon, rescan: never}})
	}()
	f.await("a.jsonl", lines(0, 2))
	f.server.Stop()
	if <-ended == nil {
		t.Error("the log's end was no error")
	}
	f.appendTo("a.jsonl", lines(2, 4))
	f.server.Restart()
	f.follow(watchesOnly, f.dir)
	f.await("a.jsonl", lines(0, 4))
	f.expect("a.jsonl", lines(0, 4), 1)
}
