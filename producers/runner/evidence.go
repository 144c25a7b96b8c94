package runner

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// sourcePath names a source of an attempt, beside those of its recording.
func sourcePath(attempt contracts.Binding, name string) string {
	return contracts.ProcessHarness + ":" + attempt.Session + "/" + name
}

// keep stores a whole source of an attempt, and returns its id.
func keep(ctx context.Context, log *streams.Log, a *study.Attempt, name string, framing contracts.Framing, content []byte) (string, error) {
	sum := sha256.Sum256(content)
	whole := contracts.Tail{
		Subject: contracts.NativeSubject(contracts.ProcessHarness, a.Binding.Session, name), Path: sourcePath(a.Binding, name),
		Framing: framing, Binding: a.Binding, SHA256: hex.EncodeToString(sum[:]),
	}
	return contracts.SourceID(whole.Subject), log.Put(ctx, whole, bytes.NewReader(content))
}

// keepEnd records the end of an attempt whose process may have no record, without which it would have no row.
func keepEnd(ctx context.Context, log *streams.Log, a *study.Attempt) error {
	line, err := streams.Encode(contracts.ProcessRecord{Time: a.End.Time, End: new(endingOf(a.End))})
	if err == nil {
		_, err = keep(ctx, log, a, string(a.End.How)+".jsonl", contracts.FramingLines, append(line, '\n'))
	}
	return err
}

// sessions are the files that a harness keeps about an attempt. What says where they are is
// saved in the attempt's folder, for whoever cleans up after a runner that was killed.
type sessions struct {
	Binding contracts.Binding `json:"binding"`
	Folders []string          `json:"folders"`
	// MaxBytes is the size past which a file is no longer followed.
	MaxBytes int64 `json:"maxBytes"`

	importer *importer.Importer
	sources  map[string]*importer.Source
}

const sessionsFile = "sessions.json"

func (s *sessions) save(dir string) error {
	data, err := streams.Encode(s)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, sessionsFile), data, 0o600)
}

// collect appends what the files have gained. One that cannot be read stops no other.
func (r *Runner) collect(ctx context.Context, s *sessions, dir string) error {
	if s.importer == nil {
		s.importer, s.sources = &importer.Importer{Adapters: r.spool.Adapters, Origin: r.spool.Origin}, map[string]*importer.Source{}
	}
	var found []*importer.Source
	for _, folder := range s.Folders {
		_ = filepath.WalkDir(filepath.Join(dir, homeDir, folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // a folder need not exist, and a link could lead to a login
			}
			if info, err := entry.Info(); err == nil && info.Size() <= s.MaxBytes {
				if s.sources[path] == nil {
					name := sourcePath(s.Binding, filepath.ToSlash(path[len(dir)+1:]))
					s.sources[path] = &importer.Source{Path: name, Location: path, Binding: s.Binding, Role: contracts.FileNative}
				}
				found = append(found, s.sources[path])
			}
			return nil
		})
	}
	return r.node.Retry(ctx, func(log *streams.Log) error {
		s.importer.Log = log
		for _, source := range found {
			if _, err := s.importer.Sync(ctx, source); err != nil {
				return err
			}
		}
		return nil
	})
}
