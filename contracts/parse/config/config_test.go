package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ebo/ebo/contracts/parse/config"
)

type plan struct {
	Version string            `json:"version"`
	Trials  int               `json:"trials"`
	Wait    time.Duration     `json:"wait"`
	Labels  map[string]string `json:"labels"`
	Tasks   []task            `json:"tasks"`
	Extra   any               `json:"extra"`
}

type task struct {
	Prompt string `json:"prompt"`
	Place  *place `json:"place"`
	Caps
}

type Caps struct {
	TotalUSD *float64 `json:"totalUsd"`
	Strict   bool     `json:"strict"`
}

type place struct {
	Folder string `json:"-"`
	Git    string `json:"git"`
}

func (p *place) SetShorthand(text string) error {
	p.Folder = text
	return nil
}

func (p *plan) check(faults config.Faults) {
	if p.Trials < 1 {
		faults.Add("trials", "must be at least 1")
	}
	for i, t := range p.Tasks {
		if t.Prompt == "" {
			faults.In("tasks[%d]", i).Add("prompt", "is missing")
		}
	}
}

const sample = `version: 1.10
wait: 90s
labels: {team: no}
tasks:
  - &first
    prompt: |
      Fix it.
    place: here
    totalUsd: 2
  - <<: *first
    place: {git: there}
    strict: Yes
extra: [1, "2", {a: true}]
`

func parse(text string) (*plan, error) {
	p := &plan{Trials: 1}
	return p, config.Parse("plan.yaml", []byte(text), p, p.check)
}

func TestFileAsSaved(t *testing.T) {
	want := &plan{
		Version: "1.10", Trials: 1, Wait: 90 * time.Second, Labels: map[string]string{"team": "no"},
		Tasks: []task{
			{"Fix it.\n", &place{Folder: "here"}, Caps{new(2.0), false}},
			{"Fix it.\n", &place{Git: "there"}, Caps{new(2.0), true}},
		},
		Extra: []any{1.0, "2", map[string]any{"a": true}},
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":        sample,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16":       wide,
		"markers":      "# a plan\n---\n" + sample + "---\n",
		"empty field":  sample + "trials:\n",
		"JSON": "{\n\t\"version\":\"1.10\",\"wait\":\"90s\",\"labels\":{\"team\":\"no\"},\n\t\"tasks\": [\n\t\t" +
			`{"prompt":"Fix\u0020it.\n","place":"here","totalUsd":2e0},` + "\n\t\t" +
			`{"prompt":"Fix it.\n","place":{"git":"there"},"totalUsd":2,"strict":true}],"extra":[1,"2",{"a":true}]}`,
	} {
		got, err := parse(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAllFaultsAtOnce(t *testing.T) {
	_, err := parse("trials: 0\nwait: 5\ncolour: red\ntasks:\n  - promt: x\n    total_usd: 1\n  - prompt: [x]\n  - prompt: x\n    totalUsd: $1\n  - 7\n")
	want := `plan.yaml:1: trials: must be at least 1
plan.yaml:2: wait: must be a duration, such as 90s or 10m
plan.yaml:3: colour: unknown field; the fields here are version, trials, wait, labels, tasks, extra
plan.yaml:5: tasks[0].promt: unknown field; did you mean prompt?
plan.yaml:5: tasks[0].prompt: is missing
plan.yaml:6: tasks[0].total_usd: unknown field; did you mean totalUsd?
plan.yaml:7: tasks[1].prompt: must be text; put it in quotes if it holds a colon or begins with a bracket
plan.yaml:9: tasks[2].totalUsd: must be a number, such as 1.25
plan.yaml:10: tasks[3]: must be a mapping, such as {name: value}`
	if diff := cmp.Diff(want, fmt.Sprint(err)); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "extra:\n  - &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("  - &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for text, want := range map[string]string{
		"":                                       "plan.yaml: the file is empty",
		"trials: 2.5":                            ":1: trials: must be a whole number",
		"trials: 1e30":                           ":1: trials: must be a whole number",
		"trials: 1\ntrials: 2":                   `:2: mapping key "trials" already defined`,
		"trials: 1\n---\ntrials: 2":              ":3: a second document",
		"[1]":                                    ":1: must be a mapping",
		"{\"trials\": 1,\n\"tasks\": [":          ":2: ",
		"{\n// why\n\"trials\": 1}":              ":2: JSON has no comments",
		"/* why */ {\"trials\": 1}":              ":1: JSON has no comments",
		"tasks: !x y":                            ":1: YAML tags",
		"tasks: &a [*a]":                         ":1: an alias without an anchor",
		"<<: 1":                                  ":1: << merges only mappings",
		bomb:                                     "limit of 250000 values",
		strings.Repeat("[", 50_000):              "limit of 32 levels",
		strings.Repeat("- ", 50_000):             "limit of 32 levels",
		strings.Repeat("k", 300) + ": 1":         "limit of 256 bytes",
		"#" + strings.Repeat("x", 8<<20):         "limit of 8 MiB",
		"tasks:\n" + strings.Repeat("- 1\n", 25): "\nand 5 more",
	} {
		_, err := parse(text)
		if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.300v, want %q", text, err, want)
		}
	}
}

func TestLoadNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := config.Load(os.Open, path, new(plan), nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("{\n\"trials\": true}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := config.Load(os.Open, path, new(plan), nil); fmt.Sprint(err) != path+":2: trials: must be a whole number" {
		t.Errorf("got %v", err)
	}
}

func TestJSONTextSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringN(0, 8, -1), rapid.String()).Draw(t, "labels")
		data, err := json.Marshal(map[string]any{"labels": want}, jsontext.Multiline(rapid.Bool().Draw(t, "indent")))
		if err != nil {
			t.Fatal(err)
		}
		got, err := parse(string(data))
		if diff := cmp.Diff(want, got.Labels); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", data, err, diff)
		}
	})
	if got, err := parse(`{"version": "\/\ud83d\ude00\u00e9"}`); err != nil || got.Version != "/😀é" {
		t.Errorf("escapes gave %q, %v", got.Version, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("tasks: &a [&b {<<: *b, place: *a, ? x : ~}, *b]")
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parse(text); err == nil && p.Trials < 1 {
			t.Error("the check was passed over")
		}
	})
}
