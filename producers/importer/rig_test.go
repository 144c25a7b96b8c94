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

// toy is a format whose records have a field of its name. A folder with the file
// <name>.manifest is its bundle, once that holds a whole line: the session.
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

// rig is a folder, and a log to import it into.
type rig struct {
	t      *testing.T
	dir    string
	server *logtest.Server
}

func newRig(t *testing.T) rig {
	t.Parallel()
	return rig{t, t.TempDir(), logtest.Start(t)}
}

// importer returns one that knows nothing of the log yet.
func (r rig) importer() *Importer {
	return &Importer{Log: r.server.Log(), Adapters: []contracts.Adapter{toy("toy"), toy("other")}, Origin: "here"}
}

func (r rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r rig) write(name, text string) { r.put(name, text, os.O_TRUNC) }
func (r rig) grow(name, text string)  { r.put(name, text, os.O_APPEND) }

func (r rig) put(name, text string, mode int) {
	r.t.Helper()
	logtest.Check(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|mode, 0o600)
	logtest.Check(r.t, err)
	_, err = file.WriteString(text)
	logtest.Check(r.t, err)
	logtest.Check(r.t, file.Close())
}

func (r rig) run(im *Importer) Result {
	r.t.Helper()
	result, err := im.Import(r.t.Context(), r.dir)
	logtest.Check(r.t, err)
	return result
}

func (r rig) stored(name string) logtest.Source {
	return r.server.Sources()[filepath.ToSlash(r.path(name))]
}

func (r rig) expect(name, text string, generation int) {
	r.t.Helper()
	if got := r.stored(name); got.Text != text || got.Generation != generation {
		r.t.Errorf("%s has %d bytes in generation %d, want %d in %d", name, len(got.Text), got.Generation, len(text), generation)
	}
}

func (r rig) await(name, text string) {
	r.t.Helper()
	logtest.Eventually(r.t, name+" is stored", func() bool { return r.stored(name).Text == text })
}
