package recording

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/importer"
	"github.com/ebo/ebo/streams"
)

// The files of a recording's folder.
const (
	stdoutFile  = "stdout"
	stderrFile  = "stderr"
	processFile = "process.jsonl"
	specFile    = "spec.json" // written last and deleted first: a folder without it is not a recording
	lockFile    = "lock"      // held by the process that records or delivers
)

// Spool is where recordings stay until the log has them.
type Spool struct {
	Dir string
	// Origin and Adapters are as for an [importer.Importer].
	Origin   string
	Adapters []contracts.Adapter
	// Dialer connects as a publisher. A recording never closes a connection, because a runner shares its own.
	Dialer streams.Dialer
}

// folder is a recording on disk, which this process has locked.
type folder struct {
	*Spool
	id, dir  string
	lock     *flock.Flock
	importer *importer.Importer
	// binding is the attempt, once it is known.
	binding                 contracts.Binding
	stdout, stderr, process importer.Source
}

func (s *Spool) folder(id string) *folder {
	f := &folder{Spool: s, id: id, dir: filepath.Join(s.Dir, id)}
	f.lock = flock.New(f.path(lockFile))
	return f
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (s *Spool) create(spec Spec) (*folder, error) {
	f := s.folder(cmp.Or(spec.ID, contracts.NewID()))
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, err
	}
	saved, err := streams.Encode(spec)
	err = errors.Join(err, f.lock.Lock())
	if err == nil {
		err = f.appendProcessRecord(contracts.ProcessRecord{Time: contracts.TimeOf(time.Now()), Command: spec.Command, Dir: spec.Dir})
	}
	if err == nil {
		err = atomicwriter.WriteFile(f.path(specFile), saved, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, f.remove())
	}
	f.initSources(spec)
	return f, nil
}

// appendProcessRecord adds a record to processFile. If it fails, the file is unchanged.
func (f *folder) appendProcessRecord(record contracts.ProcessRecord) error {
	before, err := os.ReadFile(f.path(processFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	line, err := streams.Encode(record)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(f.path(processFile), append(append(before, line...), '\n'), 0o600)
}

func (f *folder) release() { _ = f.lock.Close() }

func (f *folder) remove() error {
	_ = os.Remove(f.path(specFile))
	f.release()
	return os.RemoveAll(f.dir)
}

// Holds reports whether a path lies in the spool.
func (s *Spool) Holds(path string) bool { return contracts.Inside(s.Dir, path) }

// InUse reports whether a recording's folder is being written or delivered.
func (s *Spool) InUse(dir string) bool {
	if !s.Holds(dir) {
		return false
	}
	f := s.folder(filepath.Base(dir))
	defer f.release()
	held, err := f.lock.TryLock()
	return err == nil && !held
}

// Deliver appends the recordings that no process is writing any more, and deletes them. A recording that cannot be read is
// listed in the result, and does not stop the others. An error comes from the log.
func (s *Spool) Deliver(ctx context.Context, log *streams.Log) (all importer.Result, err error) {
	entries, _ := os.ReadDir(s.Dir) // The folder does not exist before the first recording.
	for _, entry := range entries {
		f := s.folder(entry.Name())
		claimed, err := f.claim()
		if err != nil {
			all.Failed = append(all.Failed, importer.Skip{Path: f.dir, Reason: err.Error()})
		}
		if !claimed {
			f.release()
			continue
		}
		f.importer.Log = log
		result, err := f.sync(ctx, true)
		all.Add(result)
		if err == nil {
			_ = f.remove() // Without specFile, whatever remains is not a recording.
			continue
		}
		f.release()
		if len(result.Failed) == 0 {
			return all, err
		}
	}
	return all, nil
}

// claim locks an abandoned recording, and adds its ending if the process that recorded it could not.
func (f *folder) claim() (bool, error) {
	if _, err := os.Stat(f.path(specFile)); err != nil {
		return false, nil
	}
	var spec Spec
	var saved []byte
	held, err := f.lock.TryLock()
	if held {
		saved, err = os.ReadFile(f.path(specFile))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil // Another process has just delivered it.
	} else if !held || err != nil {
		return false, err
	}
	if err := jsonl.Decode(saved, &spec); err != nil {
		return false, fmt.Errorf("%s: %w", specFile, err)
	}
	f.initSources(spec)
	records, err := os.ReadFile(f.path(processFile))
	// The first record is the start, and the second the ending.
	if err == nil && bytes.Count(records, []byte("\n")) < 2 {
		const text = "ebo was ended before the program's end was seen"
		err = f.appendProcessRecord(contracts.ProcessRecord{Time: f.lastWritten(), End: &contracts.Ending{
			State: contracts.StateInterrupted, Cause: contracts.CauseInfrastructure, Text: text, CutOff: text,
		}})
	}
	return err == nil, err
}

// lastWritten returns the last time at which the program is known to have been running.
func (f *folder) lastWritten() (last contracts.Time) {
	// A file's time comes from a coarser clock than the first record's, and may lie before it.
	const slack = time.Second
	for _, name := range []string{processFile, stdoutFile, stderrFile} {
		if info, err := os.Stat(f.path(name)); err == nil {
			last = max(last, contracts.TimeOf(info.ModTime().Add(slack)))
		}
	}
	return last
}
