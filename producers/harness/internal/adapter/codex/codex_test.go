package codex_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/adapter/codex"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, codex.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, codex.New()) }

func TestRecognise(t *testing.T) {
	for line, want := range map[string]bool{
		`{"timestamp":"2026-01-01T00:00:00Z","type":"session_meta","payload":{"id":"a","base_instructions":"cut`: true,
		`{"timestamp":"2026-01-01T00:00:00Z","type":"event_msg","payload":{"type":"token_count"}}`:               true,
		`{"type":"item.completed","item":{"id":"item_4","type":"reasoning"}}`:                                    true,
		`{"id":1,"result":{"userAgent":"x","codexHome":"/home/dev/.codex"}}`:                                     true,
		`{"method":"turn/started","params":{"threadId":"a"}}`:                                                    true,
		`{"id":1,"result":{}}`:                                       false,
		`{"method":"turn/started","payload":{"threadId":"a"}}`:       false,
		`{"id":"7","timestamp":"2026-01-01","instructions":"Stir."}`: false,
		`{"type":"session","id":"a","timestamp":"2026-01-01"}`:       false,
		`{"session_id":"a","ts":1,"text":"a line of history.jsonl"}`: false,
	} {
		got := false
		for record := range jsonl.Sniff([]byte(line)) {
			got = codex.New().Recognise("", record)
		}
		if got != want {
			t.Errorf("%s: recognised is %v", line, got)
		}
	}
}

func TestFolders(t *testing.T) {
	for override, root := range map[string]string{"": filepath.Join("home", ".codex"), "elsewhere": "elsewhere"} {
		got := codex.New().Harness().Folders("home", func(name string) string { return map[string]string{"CODEX_HOME": override}[name] })
		if want := []string{filepath.Join(root, "sessions"), filepath.Join(root, "archived_sessions")}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
