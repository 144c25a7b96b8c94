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

// storeSource stores a complete source of an attempt, and returns its id.
func storeSource(ctx context.Context, log *streams.Log, a *study.Attempt, name string, framing contracts.Framing, content []byte) (string, error) {
	sum := sha256.Sum256(content)
	tail := contracts.Tail{
		Subject: contracts.NativeSubject(contracts.ProcessHarness, a.Binding.Session, name), Path: sourcePath(a.Binding, name),
		Framing: framing, Binding: a.Binding, SHA256: hex.EncodeToString(sum[:]),
	}
	return contracts.SourceID(tail.Subject), log.Put(ctx, tail, bytes.NewReader(content))
}

// storeEnd records the end of an attempt whose process may never have been recorded. An attempt without any record would
// have no row in the views.
func storeEnd(ctx context.Context, log *streams.Log, a *study.Attempt) error {
	line, err := streams.Encode(contracts.ProcessRecord{Time: a.End.Time, End: new(endingOf(a.End))})
	if err == nil {
		_, err = storeSource(ctx, log, a, string(a.End.How)+".jsonl", contracts.FramingLines, append(line, '\n'))
	}
	return err
}

// sessionFiles describes the files that a harness writes about an attempt. It is saved in the attempt's folder, so that
// another runner can import the files if this one is killed.
type sessionFiles struct {
	Binding contracts.Binding `json:"binding"`
	Folders []string          `json:"folders"`
	// Opaque says that the files hold no records.
	Opaque bool `json:"opaque,omitzero"`
	// MaxBytes is the size past which a file is no longer followed.
	MaxBytes int64 `json:"maxBytes"`

	importer *importer.Importer
	sources  map[string]*importer.Source
}

const sessionsJSON = "sessions.json"

func (s *sessionFiles) save(dir string) error {
	data, err := streams.Encode(s)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, sessionsJSON), data, 0o600)
}

// importSessionFiles appends the bytes that the session files have gained. An unreadable file does not stop the others.
func (f *Folder) importSessionFiles(ctx context.Context, s *sessionFiles, dir string) error {
	if s.importer == nil {
		s.importer = &importer.Importer{Adapters: f.Spool.Adapters, Origin: f.Spool.Origin}
		s.sources = map[string]*importer.Source{}
	}
	role := contracts.FileNative
	if s.Opaque {
		role = contracts.FileOpaque
	}
	var found []*importer.Source
	for _, folder := range s.Folders {
		_ = filepath.WalkDir(filepath.Join(dir, homeDir, folder), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // a folder need not exist, and a link could lead to a file with credentials
			}
			if info, err := entry.Info(); err == nil && info.Size() <= s.MaxBytes {
				if s.sources[path] == nil {
					name := sourcePath(s.Binding, filepath.ToSlash(path[len(dir)+1:]))
					s.sources[path] = &importer.Source{Path: name, Location: path, Binding: s.Binding, Role: role}
				}
				found = append(found, s.sources[path])
			}
			return nil
		})
	}
	return f.WithLog(ctx, func(log *streams.Log) error {
		s.importer.Log = log
		for _, source := range found {
			if _, err := s.importer.Sync(ctx, source); err != nil {
				return err
			}
		}
		return nil
	})
}
