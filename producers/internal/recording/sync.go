package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/importer"
)

// initSources sets up the importer, and says how each file is to be read.
func (f *folder) initSources(spec Spec) {
	f.importer = &importer.Importer{Adapters: f.Adapters, Origin: f.Origin, Labels: spec.Labels}
	source := func(name string, role contracts.FileRole) importer.Source {
		return importer.Source{Path: contracts.ProcessHarness + ":" + f.id + "/" + name, Location: f.path(name), Role: role}
	}
	f.stdout = source(stdoutFile, contracts.FileNative)
	f.stderr = source(stderrFile, contracts.FileOpaque)
	f.process = source(processFile, contracts.FileOwn)
	f.process.Harness = contracts.ProcessHarness
	f.binding = spec.Binding
	f.stdout.Binding = f.binding
	if f.binding != (contracts.Binding{}) && !spec.AnyFormat {
		f.stdout.Role = contracts.FileOwn
	}
}

// sync appends the new bytes of the files. The other files are held back until the standard output has named its attempt,
// or the program has ended.
func (f *folder) sync(ctx context.Context, ended bool) (all importer.Result, err error) {
	send := func(source *importer.Source) error {
		result, err := f.importer.Sync(ctx, source)
		result.Skipped = nil
		all.Add(result)
		if err == nil && len(result.Failed) > 0 {
			return fmt.Errorf("%s: %s", source.Location, result.Failed[0].Reason)
		}
		return err
	}
	if err := send(&f.stdout); err != nil {
		return all, err
	}
	if f.binding == (contracts.Binding{}) {
		stored := f.importer.Stored(f.stdout.Path)
		f.binding = f.session(stored)
		if f.binding == (contracts.Binding{}) && !ended {
			return all, nil
		}
		f.binding = cmp.Or(f.binding, contracts.Binding{Harness: contracts.ProcessHarness, Session: f.id})
		if stored.Position == 0 {
			f.stdout.Binding, f.stdout.Role = f.binding, contracts.FileOpaque
		}
	}
	f.stderr.Binding, f.process.Binding = f.binding, f.binding
	// The ending comes last, so a reader that sees it has seen all the output.
	for _, source := range []*importer.Source{&f.stdout, &f.stderr, &f.process} {
		if err := send(source); err != nil {
			return all, err
		}
	}
	return all, nil
}

// session returns the session of the first event in the stored output, if it has one.
func (f *folder) session(stored contracts.Tail) contracts.Binding {
	harness, _, _ := strings.Cut(strings.TrimPrefix(stored.Subject, contracts.NativeSubjects), ".")
	i := slices.IndexFunc(f.Adapters, func(a contracts.Adapter) bool { return a.Harness().Name == harness })
	if i < 0 {
		return contracts.Binding{}
	}
	file, err := os.Open(f.stdout.Location)
	if err != nil {
		return contracts.Binding{}
	}
	defer func() { _ = file.Close() }()
	s := &sessionFinder{file: file, normalizer: f.Adapters[i].NewNormalizer(stored.Path), out: contracts.NewOutput(f.Adapters[i].Harness(), contracts.Session{})}
	splitter := jsonl.Splitter{Document: stored.Framing == contracts.FramingDocument}
	for buf := make([]byte, 64<<10); err == nil; {
		var n int
		if n, err = file.Read(buf); err == nil {
			err = splitter.Feed(buf[:n], false, s)
		}
	}
	if s.session == "" {
		return contracts.Binding{}
	}
	return contracts.Binding{Harness: harness, Session: s.session}
}

// sessionFinder is a [jsonl.Sink] that stops at the first event, and keeps its session.
type sessionFinder struct {
	file       *os.File
	normalizer contracts.Normalizer
	out        *contracts.Output
	session    string
}

func (s *sessionFinder) Record(value []byte, _ jsonl.Place) error {
	records, err := s.out.Read(s.normalizer, value)
	for _, r := range records {
		if len(r.Events) > 0 {
			s.session = r.Session.ID
			return io.EOF
		}
	}
	return err
}

func (s *sessionFinder) Malformed([]byte, jsonl.Place, string) {}

func (s *sessionFinder) Reread(from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	if _, err := s.file.ReadAt(data, from); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data, nil
}
