package store

import (
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// compactAt is how many flushes start a compaction. At twice as many it is behind, and at four times writes wait.
	compactAt = 16
	// A compaction rests restFactor times as long as it has worked, after each stint.
	stint      = time.Millisecond
	restFactor = 4
)

// pacer is a view's file system, which slows its compactions unless they are behind. At full
// speed one takes a processor and the disk for a fifth of a second, and the live events wait.
type pacer struct {
	vfs.FS
	// flushes counts those that no compaction has taken up.
	flushes atomic.Int64
	closing atomic.Bool
}

func (p *pacer) flushed(pebble.FlushInfo) { p.flushes.Add(1) }

func (p *pacer) compacted(info pebble.CompactionInfo) {
	if len(info.Input) > 0 && info.Input[0].Level == 0 {
		p.flushes.Store(0)
	}
}

// rest returns how long a compaction waits after some work. Time beyond a few stints was spent waiting already.
func (p *pacer) rest(worked time.Duration) time.Duration {
	if worked < stint || p.closing.Load() || p.flushes.Load() >= 2*compactAt {
		return 0
	}
	return restFactor * min(worked, 3*stint)
}

// Create implements [vfs.FS].
func (p *pacer) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := p.FS.Create(name, category)
	if err != nil || category != "pebble-compaction" {
		return file, err
	}
	return &pacedFile{File: file, pacer: p, rested: time.Now()}, nil
}

type pacedFile struct {
	vfs.File
	pacer  *pacer
	rested time.Time
}

func (f *pacedFile) Write(data []byte) (int, error) {
	if rest := f.pacer.rest(time.Since(f.rested)); rest > 0 {
		time.Sleep(rest)
		f.rested = time.Now()
	}
	return f.File.Write(data)
}
