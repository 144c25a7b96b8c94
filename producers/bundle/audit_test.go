package bundle

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/producers/bundle/seal"
)

type blankReport struct{}

func (blankReport) Add(*contracts.Assertion, map[string]*contracts.Event) {}
func (blankReport) Write(io.Writer, Sanitizer) error                      { return nil }

var attemptID, callID, responseID = contracts.DeriveID("attempt"), contracts.DeriveID("call"), contracts.DeriveID("response")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample exports an attempt with a call, a priced response and a finding, and returns the listed files.
func sample(t testing.TB, class contracts.SharingClass) map[string]string {
	values := func() map[string]contracts.Observation {
		return map[string]contracts.Observation{
			contracts.ToolCalls: contracts.Exactly(1), contracts.OutputTokens: contracts.Exactly(70),
			contracts.EstimatedCost: {Value: new(0.25), RateDate: "2026-01-02"}, contracts.InputTokens: {Reason: "not reported"},
		}
	}
	attempt := &export.Attempt{Results: export.Results{
		Row:   contracts.Attempt{ID: attemptID, Harness: "claude", Observations: values()},
		Lines: []export.Line{{Values: values()}}, Rates: []export.Rate{{Model: "m", Date: "2026-01-02", Source: "https://example.org/prices"}},
		Tallies: map[string]contracts.Tally{"failure-loop": {Flagged: 1, Eligible: 1}},
		Assertions: []contracts.Assertion{{
			ID: contracts.DeriveID("finding"), Kind: contracts.AssertionRule, Rule: "failure-loop", Citations: []string{callID}, Evidence: []contracts.Evidence{{Event: callID}},
		}},
	}}
	pieces := []export.Piece{
		{Survey: &export.Survey{Attempts: 1}}, {Attempt: attempt},
		{Event: &export.Event{Event: contracts.Event{ID: callID, Kind: contracts.KindCall, Command: "make"}, Counts: []string{contracts.ToolCalls}}},
		{Event: &export.Event{Event: contracts.Event{ID: responseID, Kind: contracts.KindResponse, Usage: contracts.Usage{Output: contracts.Known(70)}}, Counts: []string{contracts.OutputTokens}}},
	}
	options := seal.Options{Out: filepath.Join(t.TempDir(), "bundle"), Policy: seal.DefaultPolicy()}
	options.Policy.Class = class
	_, err := Export(t.Context(), func(yield func(export.Piece, error) bool) {
		slices.Values(pieces)(func(p export.Piece) bool { return yield(p, nil) })
	}, blankReport{}, options)
	check(t, err)
	b, files := seal.Read(os.DirFS(options.Out)), map[string]string{}
	for _, f := range b.Files {
		data, err := fs.ReadFile(b, f.Path)
		check(t, err)
		files[f.Path] = string(data)
	}
	return files
}

// sealed makes a bundle of arbitrary files with correct digests, as anyone can.
func sealed(t testing.TB, class contracts.SharingClass, files map[string]string) *seal.Bundle {
	bundle, manifest := fstest.MapFS{}, seal.Manifest{Head: seal.Head{Schema: seal.Schema, Kind: Kind, Class: class}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		bundle[name] = &fstest.MapFile{Data: []byte(files[name])}
		manifest.Files = append(manifest.Files, seal.File{Path: name, Bytes: int64(len(files[name])), SHA256: fmt.Sprintf("%x", sha256.Sum256(bundle[name].Data))})
	}
	data, err := json.Marshal(manifest)
	check(t, err)
	return withManifest(bundle, data)
}

func withManifest(files fstest.MapFS, manifest []byte) *seal.Bundle {
	files[seal.ManifestFile] = &fstest.MapFile{Data: manifest}
	files["seal.json"] = &fstest.MapFile{Data: fmt.Appendf(nil, "{\n  \"manifestSha256\": \"%x\"\n}\n", sha256.Sum256(manifest))}
	return seal.Read(files)
}

func TestWhatDoesNotAddUpFailsItsCheck(t *testing.T) {
	const class = contracts.SharePublic
	whole, results, events := sample(t, class), attemptsDir+attemptID+attemptFile, attemptsDir+attemptID+eventsFile
	for _, c := range []struct{ file, from, to, check, says string }{
		{file: results},
		{results, `"event": "` + callID, `"event": "` + attemptID, "citations", "which the bundle lacks"},
		{results, `"offset": 0`, `"offset": 1`, "citations", "other bytes"},
		{events, `"kind":"call"`, `"kind":"call","parent":"` + responseID + `"`, "citations", "belongs to"},
		{results, `"value": 70`, `"value": 71`, "totals", "its known lines come to 70"},
		{results, `"value": null`, `"value": 0`, "totals", "its known lines come to unknown"},
		{events, `"output":70`, `"output":60`, "totals", "its events come to 60"},
		{results, `"flagged": 1`, `"flagged": 0`, "totals", "counts 0 findings"},
		{totalsFile, `"value": 0.25`, `"value": 0.5`, "totals", "totals.json gives estimated_cost_usd as 0.5"},
		{totalsFile, `"attempts": 1`, `"attempts": 2`, "totals", "counts 2 attempts"},
		{results, `"rateDate": "2026-01-02"`, `"rateDate": ""`, "estimates", "without a dated source"},
		{results, `"https://example.org/prices"`, `""`, "estimates", "without a dated source"},
		{events, `"kind":"call"`, `"kind":"call","text":"words"`, "no-free-text", "Event.Text"},
		{events, `}`, `]`, "content", "events.jsonl:1 cannot be read"},
		{"notes.txt", "", "", "content", "nothing that a public bundle has"},
	} {
		files := maps.Clone(whole)
		if !strings.Contains(files[c.file], c.from) {
			t.Fatalf("%s lacks %s", c.file, c.from)
		}
		files[c.file] = strings.Replace(files[c.file], c.from, c.to, 1)
		v := sealed(t, class, files).Verify(t.Context(), nil, Audit)
		if found := slices.ContainsFunc(v.Checks, func(got seal.Check) bool {
			return got.Name == c.check && !got.OK && strings.Contains(got.Message, c.says)
		}); v.OK != (c.check == "") || !v.OK && !found {
			t.Errorf("%s for %s: %+v", c.to, c.from, v.Checks)
		}
	}
}

func TestACostOfZeroNeedsNoPrices(t *testing.T) {
	const class = contracts.SharePublic
	files := sample(t, class)
	free := strings.NewReplacer(`"value": 0.25`, `"value": 0`, `"rateDate": "2026-01-02"`, `"rateDate": ""`)
	for name, text := range files {
		files[name] = free.Replace(text)
	}
	check(t, sealed(t, class, files).Verify(t.Context(), nil, Audit).Err())
}

// Whatever a bundle's files hold, reading them ends, and what passes can be read as an import reads it.
func FuzzBundle(f *testing.F) {
	const class = contracts.SharePartner
	whole := sample(f, class)
	names := append(slices.Sorted(maps.Keys(whole)), studiesFile, samplesFile, seal.ManifestFile)
	whole[samplesFile] = `{"cases":[{"attempt":"` + attemptID + `"}]}`
	whole[studiesFile] = `{"definition":{"id":"s","revision":"r","trials":1,"tasks":[{"id":"t"}],"conditions":[{"id":"c"}]}}`
	manifest, err := json.Marshal(sealed(f, class, whole).Manifest)
	check(f, err)
	for i, name := range names {
		f.Add(uint8(i), whole[name])
	}
	f.Add(uint8(len(names)-1), string(manifest))
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		files, name := maps.Clone(whole), names[int(which)%len(names)]
		files[name] = content
		b := sealed(t, class, files)
		if name == seal.ManifestFile {
			stored := fstest.MapFS{}
			for name, content := range whole {
				stored[name] = &fstest.MapFile{Data: []byte(content)}
			}
			b = withManifest(stored, []byte(content))
		}
		v := b.Verify(t.Context(), nil, Audit)
		if v.OK != (v.Err() == nil) || content == whole[name] && content != "" && !v.OK {
			t.Fatalf("%+v", v)
		}
		for _, id := range attemptIDs(b) {
			if attempt, err := readAttempt(b, id); v.OK && (err != nil || attempt.Row.ID != id || strings.ContainsAny(id, "./*> ")) {
				t.Fatalf("the attempt %q passes: %v", id, err)
			}
		}
	})
}
