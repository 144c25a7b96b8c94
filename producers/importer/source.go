package importer

import (
	"cmp"
	"context"
	"os"

	"github.com/ebo/ebo/contracts"
)

// Source is a file whose name in the log, attempt and role the caller already knows.
type Source struct {
	// Path is the file's name in the log, and Location its path on disk.
	Path, Location string
	// Binding, if set, assigns the file to an attempt.
	Binding contracts.Binding
	// Role is FileOwn, FileNative or FileOpaque. With FileOwn, the adapter named by Harness reads the file.
	Role    contracts.FileRole
	Harness string

	// stat is the file's stat when it was last read, and cursor is where that read ended.
	stat   string
	cursor *cursor
}

// Sync appends the bytes that a source has gained since the last call, at a cost that does not depend on its total size. The
// result lists the file if it is unrecognised or unreadable. An error means that the log has failed.
func (im *Importer) Sync(ctx context.Context, s *Source) (result Result, err error) {
	info, err := os.Stat(s.Location)
	if err != nil {
		result.addError(s.Path, err)
		return result, nil
	}
	f := &file{
		path: s.Path, location: s.Location, identity: s.Path, stat: statWithWAL(s.Location, info),
		binding: s.Binding, role: s.Role, harness: cmp.Or(s.Harness, s.Binding.Harness),
	}
	if info.Size() == 0 || f.stat == s.stat {
		return result, nil
	}
	t := transfer{Importer: im, file: f, following: true, cursor: s.cursor}
	err = t.run(ctx)
	if err == nil {
		s.stat = f.stat
	}
	s.cursor = t.cursor
	return result, result.addTransfer(&t, err)
}

// Stored returns the tail of a path's source. Its Position is zero if the importer knows of no such source.
func (im *Importer) Stored(path string) contracts.Tail { return latestTail(im.cachedTails(path)) }

// Add adds another import's result to r.
func (r *Result) Add(other Result) {
	r.Sources += other.Sources
	r.Sessions += other.Sessions
	r.Bytes += other.Bytes
	r.Unchanged += other.Unchanged
	r.Positions = append(r.Positions, other.Positions...)
	r.Skipped = append(r.Skipped, other.Skipped...)
	r.Failed = append(r.Failed, other.Failed...)
}
