package claude_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/adapter/claude"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, claude.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, claude.New()) }

func TestRecognise(t *testing.T) {
	for _, c := range []struct {
		path, head string
		want       bool
	}{
		{"a.jsonl", `{"parentUuid":null,"isSidechain":false,"type":"user","message":{"content":"cut o`, true},
		{"a.jsonl", `{"type":"summary","summary":"A title","leafUuid":"u"}`, true},
		{"a.jsonl", `{"type":"permission-mode","permissionMode":"plan","sessionId":"s"}`, true},
		{"a.jsonl", `{"type":"control_response"}` + "\n" + `{"type":"system","subtype":"init","session_id":"s","tools":[]}`, true},
		{"a.json", `[{"type":"system","subtype":"init","session_id":"s","tools":[]}]`, true},
		{"s/subagents/agent-1.meta.json", `{"agentType":"Explore"}`, true},
		{"settings.json", `{"agentType":"Explore"}`, false},
		{"a.jsonl", `{"type":"system","subtype":"init","session_id":"s","apiKeySource":"login"}`, false},
		{"a.jsonl", `{"type":"user","session_id":"s","message":{"content":"hello"}}`, false},
		{"a.jsonl", `{"type":"user","uuid":"u","parentUuid":null,"sessionId":"s","message":{"parts":[]}}`, false},
		{"a.jsonl", `{"type":"summary","summary":"Sales rose"}`, false},
		{"history.jsonl", `{"display":"hello","sessionId":"s"}`, false},
	} {
		if got := recognised(c.path, []byte(c.head)); got != c.want {
			t.Errorf("%s holding %s: recognised is %t", c.path, c.head, got)
		}
	}
}

func recognised(path string, head []byte) bool {
	for record := range jsonl.Sniff(head) {
		if claude.New().Recognise(path, record) {
			return true
		}
	}
	return false
}

func TestFolders(t *testing.T) {
	folders := claude.New().Harness().Folders
	if got := folders("home", func(string) string { return "" }); got[0] != filepath.Join("home", ".claude", "projects") {
		t.Errorf("the usual folders are %q", got)
	}
	env := map[string]string{"CLAUDE_CONFIG_DIR": "elsewhere"}
	checkEqual(t, []string{filepath.Join("elsewhere", "projects")}, folders("home", func(name string) string { return env[name] }))
}

// BenchmarkNormalize reads the transcripts under EBO_BENCH_DIR, or else the samples.
func BenchmarkNormalize(b *testing.B) {
	root := os.DirFS(cmp.Or(os.Getenv("EBO_BENCH_DIR"), "../../../../../testdata/native/claude"))
	var sources [][]byte
	size := 0
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".jsonl") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		sources = append(sources, source)
		size += len(source)
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, source := range sources {
			sink := discard{claude.New().NewNormalizer(""), contracts.NewOutput(claude.New().Harness(), contracts.Session{}), source}
			if err := new(jsonl.Splitter).Feed(source, true, sink); err != nil {
				b.Fatal(err)
			}
		}
	}
}

type discard struct {
	normalizer contracts.Normalizer
	out        *contracts.Output
	source     []byte
}

func (d discard) Record(value []byte, _ jsonl.Place) error {
	_, err := d.out.Read(d.normalizer, value)
	return err
}

func (discard) Malformed([]byte, jsonl.Place, string) {}

func (d discard) Reread(from, to int64) ([]byte, error) { return bytes.Clone(d.source[from:to]), nil }

// The members that put a record into a channel.
const (
	inTranscript = `"sessionId":"s"`
	inStream     = `"session_id":"s"`
)

// read normalizes records, given without their braces, session and uuid.
func read(t *testing.T, session string, records ...string) adaptertest.Result {
	t.Helper()
	var source []byte
	for i, record := range records {
		source = fmt.Appendf(source, "{%s,\"uuid\":\"u%d\",%s}\n", session, i, strings.ReplaceAll(record, "\n", ""))
	}
	normalized, err := adaptertest.Read(claude.New(), "", source)
	if err != nil || normalized.Malformed > 0 {
		t.Fatalf("%d malformed records, %v", normalized.Malformed, err)
	}
	return normalized
}

// counted returns the events of these kinds that count, each as show describes it.
func counted(r adaptertest.Result, show func(contracts.Event) string, kinds ...contracts.Kind) (shown []string) {
	var events []contracts.Event
	for _, e := range r.Events() {
		switch i := slices.IndexFunc(events, func(o contracts.Event) bool { return o.Kind == e.Kind && o.Key == e.Key }); {
		case !slices.Contains(kinds, e.Kind):
		case i < 0 || e.Key == "":
			events = append(events, e)
		case e.Revision > events[i].Revision:
			events[i] = e
		}
	}
	for _, e := range events {
		shown = append(shown, strings.Join(strings.Fields(show(e)), " "))
	}
	return shown
}

func number(c contracts.Count) string {
	if !c.Known {
		return "?"
	}
	return fmt.Sprint(c.N)
}

func checkEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func userRecord(content string) string { return `"type":"user","message":{"content":` + content + `}` }

func replyRecord(stopReason string) string {
	return `"type":"assistant","message":{"id":"m","stop_reason":` + stopReason + `,"content":[{"type":"text","text":"Done."}]}`
}

func callRecord(id, tool, input string) string {
	return fmt.Sprintf(`"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}`, id, tool, input)
}

func resultRecord(id, text string, isError bool) string {
	return userRecord(fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]`, id, text, isError))
}
