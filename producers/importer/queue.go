package importer

import (
	"context"
	"path/filepath"
	"regexp"
	"time"
)

const (
	// A new file is not read at once, because it may be a temporary file that is about to be renamed over the real one. Each
	// path is its own source, so both would be counted. The delay is longer if the name looks temporary.
	newFileDelay  = 20 * time.Millisecond
	tempFileDelay = time.Minute
	// After a transfer that failed, or that has to start from the beginning next time, a file waits backoffFactor times as
	// long as the transfer took.
	backoffFactor = 4
	// A file that is rewritten repeatedly is stored whole each time. It waits long enough to add at most rewriteRate bytes a
	// second, but never longer than maxBackoff.
	rewriteRate = 256 << 10
	maxBackoff  = time.Minute
)

var tempFileName = regexp.MustCompile(`(?i)^\.|^tmp[^.]*$|~$|\.(te?mp|part|partial|crdownload)([^a-z]|$)`)

// transferState is the state of one file's transfers. A file has one transfer at a time, so the writes that happen meanwhile
// are batched into one message.
type transferState struct {
	// file is the file as it was last seen. dirty is set until a transfer of that version has started.
	file  *file
	dirty bool
	// busy is set while the file is queued, being transferred or waiting out a delay.
	busy   bool
	cursor *cursor
	// superseded is set if the last transfer that sent any bytes began a new generation.
	superseded bool
	failed     bool
}

// queue runs a follower's transfers.
type queue struct {
	// waiting is a stack, so that a line that was just written overtakes a backlog.
	waiting  []*entry
	running  int
	finished chan outcome
	delayed  chan *entry
}

type outcome struct {
	entry    *entry
	transfer *transfer
	err      error
	took     time.Duration
}

func newQueue() queue { return queue{finished: make(chan outcome), delayed: make(chan *entry)} }

// enqueueIfChanged queues a file, unless it is unchanged since it was last seen or the log already has all of it.
func (f *follower) enqueueIfChanged(ctx context.Context, e *entry, current *file) {
	before := e.file
	e.file = current
	if before != nil && (before.binding != current.binding || before.role != current.role) {
		e.cursor = nil
	} else if before != nil && before.stat == current.stat {
		return
	}
	if before != nil || len(f.cachedTails(current.path)) > 0 {
		if e.busy || !f.upToDate(current) {
			f.markDirty(e)
		}
		return
	}
	wait := newFileDelay
	if tempFileName.MatchString(filepath.Base(e.path)) {
		wait = tempFileDelay
	}
	e.dirty, e.busy = true, true
	f.releaseAfter(ctx, e, min(wait, wait-time.Since(current.modified)))
}

// recheck is called in a rescan. It retries a file that failed, and compares all of a file with the log if that was read
// from a cursor and has been idle since.
func (f *follower) recheck(e *entry) {
	if e.busy {
		return
	}
	idle := time.Since(e.lastActive).Abs() >= f.tuning.verifyAfter
	if e.failed || e.cursor != nil && idle && !f.upToDate(e.file) {
		e.cursor = nil
		f.markDirty(e)
	}
}

func (q *queue) markDirty(e *entry) {
	e.dirty = true
	if !e.busy {
		q.release(e)
	}
}

// release queues a file if it is dirty, and otherwise marks it as idle.
func (q *queue) release(e *entry) {
	e.busy = e.dirty
	if e.dirty {
		q.waiting = append(q.waiting, e)
	}
}

// releaseAfter releases a file after a delay.
func (q *queue) releaseAfter(ctx context.Context, e *entry, delay time.Duration) {
	if delay <= 0 {
		q.release(e)
		return
	}
	time.AfterFunc(delay, func() {
		select {
		case q.delayed <- e:
		case <-ctx.Done():
		}
	})
}

func (f *follower) dispatch(ctx context.Context) {
	for ; f.running < concurrency && len(f.waiting) > 0; f.running++ {
		e := f.waiting[len(f.waiting)-1]
		t := &transfer{Importer: f.Importer, file: e.file, following: true, cursor: e.cursor}
		f.waiting = f.waiting[:len(f.waiting)-1]
		e.dirty = false
		go func() {
			began := time.Now()
			err := t.run(ctx)
			f.finished <- outcome{e, t, err, time.Since(began)}
		}()
	}
}

// finish records the outcome of a transfer and schedules the file's next one. It returns the error only if the log has failed.
func (f *follower) finish(ctx context.Context, done outcome) error {
	e, t := done.entry, done.transfer
	var result Result
	err := result.addTransfer(t, done.err)
	f.running--
	for _, path := range t.grownSources() {
		if f.counted[path] {
			result.Sources--
		}
		f.counted[path] = true
	}
	result.Sessions = min(result.Sessions, result.Sources)
	e.failed = len(result.Failed) > 0
	if !e.failed {
		delete(f.failures, t.path)
	}
	f.addResult(result)
	var backoff time.Duration
	switch {
	case done.err != nil || t.isDatabase || t.cursor != nil && t.cursor.offset == 0:
		backoff = backoffFactor * done.took
	case t.superseded && e.superseded:
		backoff = time.Duration(t.bytes) * (time.Second / rewriteRate)
	}
	if t.bytes > 0 {
		e.superseded = t.superseded
	}
	e.cursor = nil
	if t.binding == e.file.binding && t.role == e.file.role {
		e.cursor = t.cursor
	}
	f.releaseAfter(ctx, e, min(backoff, maxBackoff))
	return err
}
