// Package adaptertest holds the contract tests that every adapter runs.
//
// An adapter's samples are in testdata/native/<name> at the module's root, and their expected output is in
// testdata/golden/<name>. Run the tests with -update to rewrite the golden files, and review the difference as you
// would code.
package adaptertest

import (
	"bytes"
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// testdata is the module's testdata folder, relative to an adapter's package.
const testdata = "../../../../../testdata"

// maxStateSize bounds the size of a normalizer's state, because the state is saved with every message.
const maxStateSize = 64 << 10

// Run checks an adapter against each of its samples.
func Run(t *testing.T, adapter contracts.Adapter) {
	t.Helper()
	harness := adapter.Harness()
	if !regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString(harness.Name) || harness.Title == "" || harness.Version < 1 {
		t.Errorf("the harness needs a subject token for a name, a title and a version: %+v", harness)
	}
	withoutSample := map[string]bool{}
	for _, channel := range harness.Channels {
		if len(channel.Capabilities) > 0 {
			withoutSample[channel.Name] = true
		}
	}
	for _, s := range samples(t, adapter) {
		t.Run(s.name, func(t *testing.T) {
			normalized := s.read(t, s.source)
			s.checkGolden(t, normalized)
			s.checkRestarts(t, normalized)
			s.checkBadInput(t, normalized)
			s.checkMutations(t)
			for _, record := range normalized.Records {
				if len(record.Events) > 0 {
					delete(withoutSample, checkDeclared(t, harness, record))
				}
			}
		})
	}
	for channel := range withoutSample {
		t.Errorf("no sample shows the channel %s", channel)
	}
}

// Fuzz checks that no input makes the normalizer fail. The samples are the seed corpus.
func Fuzz(f *testing.F, adapter contracts.Adapter) {
	f.Helper()
	for _, s := range samples(f, adapter) {
		f.Add(s.path(), s.source)
	}
	f.Fuzz(func(t *testing.T, path string, source []byte) {
		if _, err := Read(adapter, path, source); err != nil {
			t.Fatal(err)
		}
	})
}

type sample struct {
	adapter contracts.Adapter
	name    string
	source  []byte
}

// samples returns the files that the adapter recognises, or owns in a bundle.
func samples(t testing.TB, adapter contracts.Adapter) (found []sample) {
	t.Helper()
	root := os.DirFS(filepath.Join(testdata, "native", adapter.Harness().Name))
	bundles := map[string]*contracts.Bundle{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			bundles[name+"/"], err = bundleAt(adapter, root, name)
			return err
		}
		s := sample{adapter: adapter, name: name}
		if s.source, err = fs.ReadFile(root, name); err != nil {
			return err
		}
		if s.recognised() || ownedBy(bundles, name) {
			found = append(found, s)
		}
		return nil
	})
	if err != nil || len(found) == 0 {
		t.Fatalf("no sample was recognised: %v", err)
	}
	return found
}

func bundleAt(adapter contracts.Adapter, root fs.FS, name string) (*contracts.Bundle, error) {
	bundler, ok := adapter.(contracts.Bundler)
	if !ok {
		return nil, nil
	}
	dir, err := fs.Sub(root, name)
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(dir, "*")
	if err != nil {
		return nil, err
	}
	return bundler.Bundle(dir, names)
}

func ownedBy(bundles map[string]*contracts.Bundle, name string) bool {
	for dir, bundle := range bundles {
		if inside, ok := strings.CutPrefix(name, dir); ok && bundle != nil && bundle.Role(inside) == contracts.FileOwn {
			return true
		}
	}
	return false
}

func (s sample) path() string { return "/samples/" + s.name }

func (s sample) recognised() bool {
	for record := range jsonl.Sniff(s.source) {
		if s.adapter.Recognise(s.path(), record) {
			return true
		}
	}
	return false
}

func (s sample) read(t *testing.T, source []byte) Result {
	t.Helper()
	normalized, err := Read(s.adapter, s.path(), source)
	if err != nil {
		t.Fatal(err)
	}
	return normalized
}

func (s sample) checkGolden(t *testing.T, normalized Result) {
	t.Helper()
	golden := filepath.Join(testdata, "golden", s.adapter.Harness().Name, s.name+".txt")
	if *update {
		if err := os.MkdirAll(filepath.Dir(golden), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(golden, []byte(normalized.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, "the golden file", string(want), normalized)
}

func checkEqual(t *testing.T, what, want string, got Result) {
	t.Helper()
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("differs from %s (-want +got):\n%s", what, diff)
	}
}

// checkRestarts checks that saving and restoring the normalizer between records does not change its output.
func (s sample) checkRestarts(t *testing.T, restarted Result) {
	t.Helper()
	uninterrupted, err := read(s.adapter, s.path(), s.source, false)
	if err != nil {
		t.Fatal(err)
	}
	checkEqual(t, "the result without restarts", uninterrupted.String(), restarted)
	if restarted.StateSize > maxStateSize {
		t.Errorf("the normalizer remembers %d bytes", restarted.StateSize)
	}
}

// checkBadInput reads variants of the sample: saved again by an editor, with a torn last record, joined into one array,
// with malformed lines, and with a record of an unknown type.
func (s sample) checkBadInput(t *testing.T, clean Result) {
	t.Helper()
	whole := bytes.TrimSpace(s.source)
	edited := append([]byte("\ufeff"), bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n\r\n"))...)
	if resaved := (sample{s.adapter, s.name, edited}); resaved.recognised() != s.recognised() {
		t.Error("a byte order mark, CRLF and blank lines change whether the sample is recognised")
	}
	if got, want := len(s.read(t, edited).Events()), len(clean.Events()); got != want {
		t.Errorf("with a byte order mark, CRLF and blank lines there are %d events, not %d", got, want)
	}
	if torn := s.read(t, whole[:len(whole)-1]); !torn.Torn || torn.Malformed > clean.Malformed {
		t.Error("a torn last record does not wait for its rest")
	}
	if jsonl.IsDocument(s.source) {
		return
	}
	if clean.Malformed == 0 && !clean.Torn {
		joined := s.read(t, slices.Concat([]byte("["), bytes.ReplaceAll(whole, []byte("\n"), []byte(",\n")), []byte("]")))
		checkEqual(t, "the sample's records in one array", clean.String(), joined)
	}
	corrupted := s.read(t, bytes.ReplaceAll(s.source, []byte("\n"), []byte("\n{\"type\":\"user\",\"cut\n")))
	checkEqual(t, "the sample without malformed lines", clean.String(), corrupted)
	future := s.read(t, slices.Concat(whole, []byte("\n"+`{"type":"from-the-future"}`)))
	if last := future.Records[len(future.Records)-1]; last.Mapped || len(last.Events) > 0 {
		t.Errorf("a record of an unknown type was mapped: %+v", last)
	}
}

var jsonMember = regexp.MustCompile(`":\s*("(?:[^"\\]|\\.)*"|[-0-9.]+|true|false|null)`)

// checkMutations checks that values of the wrong type in the sample do not make the normalizer fail.
func (s sample) checkMutations(t *testing.T) {
	t.Helper()
	wrong := []string{`null`, `""`, `-1`, `1e99`, `[]`, `[null]`, `{}`, `"{"`, `true`}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		mutant := jsonMember.ReplaceAllFunc(s.source, func(member []byte) []byte {
			if random.IntN(12) > 0 {
				return member
			}
			return []byte(`":` + wrong[random.IntN(len(wrong))])
		})
		if _, err := Read(s.adapter, s.path(), mutant); err != nil {
			t.Fatalf("mutation %d: %v", seed, err)
		}
	}
}

// checkDeclared checks that the record's channel declares the capability that each of its events needs. It returns the
// channel's name.
func checkDeclared(t *testing.T, harness *contracts.Harness, record contracts.Record) string {
	t.Helper()
	channel := harness.Channel(record.Session.Channel)
	if name := record.Session.Channel; name != "" && name != channel.Name {
		t.Errorf("the channel %s is not declared", name)
	}
	for _, e := range record.Events {
		if need := e.Kind.Capability(); need != "" && !channel.Capabilities.Shows(need) {
			t.Errorf("the channel %s has a %s event, but declares %s unsupported", channel.Name, e.Kind, need)
		}
	}
	return channel.Name
}
