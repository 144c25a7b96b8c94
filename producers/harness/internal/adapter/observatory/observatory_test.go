package observatory_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/observatory"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, observatory.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, observatory.New()) }

func bundle(files map[string]string) (*contracts.Bundle, error) {
	dir := fstest.MapFS{}
	for name, text := range files {
		dir[name] = &fstest.MapFile{Data: []byte(text)}
	}
	names, err := fs.Glob(dir, "*")
	if err != nil {
		return nil, err
	}
	return observatory.New().(contracts.Bundler).Bundle(dir, names)
}

func TestRoles(t *testing.T) {
	b, err := bundle(map[string]string{
		"manifest.json": "\ufeff" + `{"schemaVersion":"run-manifest/v1","run":{"id":"r"},"attempt":{"id":"a"},"evidence":[
			{"kind":"session","relativePath":"s.jsonl"}, {"kind":"session","relativePath":"shared.jsonl","sanitizedFrom":{}},
			{"kind":"workspace","relativePath":"w.patch"}, {"kind":"capture-report","relativePath":"capture/2.json"},
			{"kind":"verifier","relativePath":"a.json"}, {"kind":"verifier","relativePath":"b.json"}, {"kind":"verifier","relativePath":"c.json"}]}`,
		"a.json": `{"status":"passed"}`, "b.json": `{"status":"failed"}`, "c.json": `{"status":"error"}`,
	})
	if err != nil || b == nil || b.Session != "r/a" {
		t.Fatalf("got %+v, %v", b, err)
	}
	for name, want := range map[string]contracts.FileRole{
		"manifest.json": contracts.FileOwn, "s.jsonl": contracts.FileNative, "shared.jsonl": contracts.FileOpaque,
		"w.patch": contracts.FileOpaque, "capture/2.json": contracts.FileOwn, "capture/1.json": contracts.FileIgnored,
		"a.json": contracts.FileOpaque, "b.json": contracts.FileOwn, "c.json": contracts.FileOpaque,
	} {
		if got := b.Role(name); got != want {
			t.Errorf("%s has the role %d, want %d", name, got, want)
		}
	}
}

func TestOtherManifests(t *testing.T) {
	for _, text := range []string{`{"name":"an extension"}`, `{"schemaVersion":"export-manifest/v1"}`, "not JSON", ""} {
		if b, err := bundle(map[string]string{"manifest.json": text}); b != nil || err != nil {
			t.Errorf("%q: got %+v, %v", text, b, err)
		}
	}
	if _, err := bundle(map[string]string{"manifest.json": `{"schemaVersion":"run-manifest/v1","run":{`}); err == nil {
		t.Error("a manifest that is cut off gives no error")
	}
}

func read(t *testing.T, text string) contracts.Record {
	t.Helper()
	normalized, err := adaptertest.Read(observatory.New(), "", []byte(text))
	if err != nil || len(normalized.Records) != 1 {
		t.Fatalf("got %+v, %v", normalized, err)
	}
	return normalized.Records[0]
}

func TestIntegrity(t *testing.T) {
	digest := strings.Repeat("ab", 32)
	for name, c := range map[string]struct {
		record string
		want   []contracts.Note
	}{
		"digests": {
			`{"schemaVersion":"run-manifest/v1","evidence":[{"relativePath":"a","digest":"sha256:` + digest + `"},{"relativePath":"b","digest":"sha256:"}]}`,
			[]contracts.Note{{Text: "a is missing or does not match its digest", AtBest: contracts.Unqualified, SHA256: digest}, {Text: "b has no SHA-256 digest in manifest.json", AtBest: contracts.Unqualified}},
		},
		"no evidence": {`{"schemaVersion":"run-manifest/v1"}`, []contracts.Note{{Text: "manifest.json lists no evidence", AtBest: contracts.Unqualified}}},
		"the observatory's own verdict": {
			`{"schemaVersion":"capture-report/v1","structuralQualification":{"status":"unqualified",` +
				`"reasons":[{"code":"WORKSPACE_EVIDENCE_MISSING"},{"code":"ARTIFACT_INTEGRITY_INVALID"}]}}`,
			[]contracts.Note{{Text: "the capture report says WORKSPACE_EVIDENCE_MISSING", AtBest: contracts.QualifiedWithGaps}, {Text: "the capture report says ARTIFACT_INTEGRITY_INVALID", AtBest: contracts.Unqualified}},
		},
	} {
		if got := read(t, c.record).Notes; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestNotRunIsNotAVerdict(t *testing.T) {
	for _, status := range []string{"not-run", "error", ""} {
		if r := read(t, `{"schemaVersion":"verifier-result/v1","status":"`+status+`"}`); len(r.Labels)+len(r.Events) > 0 || len(r.Notes) != 1 {
			t.Errorf("%q: got %+v", status, r)
		}
	}
}

func TestFramesOfAnotherHarnessAreUnmapped(t *testing.T) {
	r := read(t, `{"schemaVersion":"ebo.protocol-observation/v1","kind":"frame","source":"other","payload":{"method":"error","params":{"threadId":"t"}}}`)
	if r.Mapped || len(r.Events) > 0 {
		t.Errorf("got %+v", r)
	}
}
