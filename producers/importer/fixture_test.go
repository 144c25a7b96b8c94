package importer

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/logtest"
)

// toy is a format whose records have a field with the format's name. A folder with the file <name>.manifest is an attempt's
// folder, once that file holds a whole line with the session's id.
type toy string

func (t toy) Harness() *contracts.Harness                  { return &contracts.Harness{Name: string(t)} }
func (t toy) Recognise(_ string, record jsonl.Fields) bool { return record.Has(string(t)) }
func (toy) NewNormalizer(string) contracts.Normalizer      { return nil }

func (t toy) Bundle(dir fs.FS, names []string) (*contracts.Bundle, error) {
	if !slices.Contains(names, string(t)+".manifest") {
		return nil, nil
	}
	text, _ := fs.ReadFile(dir, string(t)+".manifest")
	session, whole := strings.CutSuffix(string(text), "\n")
	if !whole {
		return nil, contracts.ErrUnfinished
	}
	return &contracts.Bundle{Session: session, Role: func(string) contracts.FileRole { return contracts.FileNative }}, nil
}

// lines returns records of about 100 bytes.
func lines(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, `{"toy":%d,"text":"%080d"}`+"\n", i, i)
	}
	return text.String()
}

func gzipOf(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func zstdOf(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

// fixture is a folder, and a log to import it into.
type fixture struct {
	t      *testing.T
	dir    string
	server *logtest.Server
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	return fixture{t, t.TempDir(), logtest.Start(t)}
}

// importer returns a new importer, which has no cached tails.
func (f fixture) importer() *Importer {
	return &Importer{Log: f.server.Log(), Adapters: []contracts.Adapter{toyDatabase{"toy"}, toy("other")}, Origin: "here"}
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) write(name, text string)    { f.put(name, text, os.O_TRUNC) }
func (f fixture) appendTo(name, text string) { f.put(name, text, os.O_APPEND) }

func (f fixture) put(name, text string, mode int) {
	f.t.Helper()
	logtest.Check(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|mode, 0o600)
	logtest.Check(f.t, err)
	_, err = file.WriteString(text)
	logtest.Check(f.t, err)
	logtest.Check(f.t, file.Close())
}

func (f fixture) run(im *Importer) Result {
	f.t.Helper()
	result, err := im.Import(f.t.Context(), f.dir)
	logtest.Check(f.t, err)
	return result
}

func (f fixture) stored(name string) logtest.Source {
	return f.server.Sources()[filepath.ToSlash(f.path(name))]
}

func (f fixture) expect(name, text string, generation int) {
	f.t.Helper()
	if got := f.stored(name); got.Text != text || got.Generation != generation {
		f.t.Errorf("%s has %d bytes in generation %d, want %d in %d", name, len(got.Text), got.Generation, len(text), generation)
	}
}

func (f fixture) await(name, text string) {
	f.t.Helper()
	logtest.Eventually(f.t, name+" is stored", func() bool { return f.stored(name).Text == text })
}
