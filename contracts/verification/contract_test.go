package verification

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func sample(t testing.TB) string {
	data, err := os.ReadFile("../../testdata/gate/verification.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(t testing.TB, text, profile string) *Contract {
	t.Helper()
	c, _, err := Parse("c.json", []byte(text), profile)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFaultsNameTheirField(t *testing.T) {
	const budget = `"budget"`
	for _, c := range []struct{ old, new, want string }{
		{`"schemaVersion": 1`, `"schemaVersion": 2`, "c.json:2: schemaVersion: must be 1"},
		{`"project": "greeter"`, `"project": " "`, "project: is required"},
		{`"stateDir": ".codex/verification"`, `"stateDir": "a/.."`, "stateDir: must be a folder below"},
		{`"stateDir": ".codex/verification"`, `"stateDir": "../x"`, "stateDir: must be a folder below"},
		{`["unit", "cli"]`, `[]`, `contract.outcomes[0].checks: the outcome "greets" has no check`},
		{`["unit", "cli"]`, `["unit", "clj"]`, `contract.outcomes[0].checks[1]: there is no check "clj"`},
		{`["unit", "cli"]`, `["unit"]`, `checks[1]: no outcome names the check "cli"`},
		{`"id": "cli"`, `"id": "unit"`, `checks[1].id: "unit" is used twice`},
		{`"execution": "real", `, ``, "checks[1].execution: must be real"},
		{`"execution": "real"`, `"execution": "mock"`, "checks[1].execution: must be real"},
		{`"evidence": "structured"`, `"evidence": "exit-code"`, "checks[0].evidence: must be structured"},
		{`"category": "logic"`, `"category": "test"`, "surfaces.logic: is required, but no required check"},
		{`"category": "logic"`, `"category": "logik"`, "checks[0].category: must be one of"},
		{`"category": "cli"`, `"category": "cli", "required": false`, "surfaces.cli: is required, but no required check"},
		{`{"required": false, "reason": "No server."}`, `true`, "surfaces.endpoint: is required, but"},
		{`{"required": false, "reason": "No server."}`, `{"required": false}`, "surfaces.endpoint: needs a reason"},
		{`{"required": false, "reason": "No server."}`, `{"reason": "x"}`, "surfaces.endpoint: must say whether"},
		{`"cli": true`, `"cly": true`, "surfaces.cly: is no surface"},
		{`"timeoutMs": 10000`, `"timeoutMs": 0`, "checks[0].timeoutMs: must be from 1 ms"},
		{`60000`, `1e15`, "budget.maxDurationMs: must be from 1 ms"},
		{`{"required": false, "reason": "No tracker."}`, `{"required": true}`, "tracking.target: is required"},
		{budget, `"benchmark": {"suiteId": "s", "taskId": "t"}, ` + budget, "benchmark.mode: must be harness"},
		{budget, `"profile": "ci", "profiles": {"dev": {}}, ` + budget, `profile: there is no profile "ci"; the file has dev`},
		{budget, `"profiles": {"a": {"extends": "b"}, "b": {"extends": ["a"]}}, ` + budget, "profiles.a.extends: the profiles extend each other in a cycle: a, b, a"},
		{budget, `"profiles": {"a": {"extends": "z"}}, ` + budget, `profiles.a.extends: there is no profile "z"`},
		{budget, `"profiles": {"a": {"checkOverrides": [{"id": "z"}]}}, ` + budget, `checkOverrides[0].id: there is no check "z"`},
		{budget, `"profile": "a", "profiles": {"a": {"checkOverrides": [{"id": "cli", "execution": "mock"}]}}, ` + budget, "checks[1].execution: must be real"},
		{`"schemaVersion": 1`, `"": 1`, "schemaVersion: must be 1"},
		{budget, `"x": "` + strings.Repeat("x", MaxContract) + `", ` + budget, "larger than the limit"},
	} {
		_, _, err := Parse("c.json", []byte(strings.Replace(sample(t), c.old, c.new, 1)), "")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.80s: got %v, want %s", c.new, err, c.want)
		}
	}
}

const profiles = `"profile": "ci", "profiles": {
	"base":  {"budget": {"maxDurationMs": 1}, "checkOverrides": [{"id": "unit", "timeoutMs": 1, "command": "base"}]},
	"left":  {"extends": "base", "budget": {"maxDurationMs": 2}, "checkOverrides": [{"id": "unit", "timeoutMs": 2}, {"id": "cli", "timeoutMs": 2}]},
	"right": {"extends": "base", "checkOverrides": [{"id": "cli", "timeoutMs": 3}], "cleanup": {"roots": []}},
	"ci":    {"extends": ["left", "right"], "surfaces": {"cli": false}}
}, "budget"`

func TestProfilesInheritInOrder(t *testing.T) {
	text := strings.Replace(sample(t), `"budget"`, profiles, 1)
	c := parse(t, text, "")
	unit, cli := c.Checks[0], c.Checks[1]
	// The base counts once, so it does not come back over the left profile with the right one.
	if unit.Command != "base" || *unit.TimeoutMs != 2 || *cli.TimeoutMs != 3 || cli.Execution != "real" ||
		*c.Budget.MaxDurationMs != 2 || len(c.Cleanup.Roots) != 0 || *c.Surfaces["cli"].Required || !*c.Surfaces["logic"].Required {
		data, _ := json.Marshal(c)
		t.Errorf("got %s", data)
	}
	if c := parse(t, text, "base"); *c.Checks[0].TimeoutMs != 1 || *c.Checks[1].TimeoutMs != 10000 || len(c.Cleanup.Roots) != 1 {
		t.Errorf("the chosen profile gave %+v", c)
	}
}

func TestHowAContractIsSavedDoesNotMatter(t *testing.T) {
	text := sample(t)
	want := Digest(parse(t, text, ""))
	for name, other := range map[string]string{
		"BOM and CRLF":       "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"tabs":               strings.ReplaceAll(text, "  ", "\t"),
		"one line":           strings.NewReplacer("\n", "", `": `, `":`).Replace(text),
		"escapes":            strings.NewReplacer("&&", `\u0026\u0026`, "/tmp", `\/tmp`).Replace(text),
		"a default, written": strings.Replace(text, `"id": "unit",`, `"id": "unit", "required": true,`, 1),
	} {
		if Digest(parse(t, other, "")) != want {
			t.Errorf("%s: another digest", name)
		}
	}
	c, warnings, err := Parse("c.json", []byte(strings.Replace(text, `"budget"`, `"trackng": {}, "budget"`, 1)), "")
	if err != nil || Digest(c) != want || len(warnings) != 1 || !strings.Contains(warnings[0], "did you mean tracking?") {
		t.Errorf("with an unknown field: %q, %v", warnings, err)
	}
}

// FuzzParse checks that a contract which is accepted can be run, and reads back as itself from a fact.
func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	f.Add(strings.Replace(sample(f), `"budget"`, profiles, 1))
	f.Add("schemaVersion: 1\nproject: p\ncontract: {intent: i, outcomes: [{id: o, statement: s, checks: [c]}]}\nchecks:\n- {id: c, category: logic, command: x, evidence: structured}\n")
	f.Fuzz(func(t *testing.T, text string) {
		c, _, err := Parse("", []byte(text), "")
		if err != nil {
			return
		}
		nothing := &Verification{}
		nothing.Conclude(c)
		if len(nothing.Lacking(c)) == 0 || len(nothing.Outcomes) == 0 || nothing.Outcomes[0].Status == Passed {
			t.Error("it is met without a check")
		}
		for _, check := range c.Checks {
			if *check.TimeoutMs < 1 {
				t.Errorf("%s has no time limit", check.ID)
			}
		}
		var stored Contract
		data, err := json.Marshal(c)
		if err == nil {
			err = json.Unmarshal(data, &stored)
		}
		if err != nil || Digest(stored) != Digest(c) {
			t.Errorf("it changes in a fact: %v", err)
		}
	})
}
