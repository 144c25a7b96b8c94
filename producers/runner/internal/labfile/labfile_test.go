package labfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const (
	head      = "schema: humanish.lab.v2\nid: l\n"
	running   = "subject: {source: app-url, appUrl: 'http://127.0.0.1:3000/'}\n"
	serveWith = "subject: {source: local-tree, serve: {start: s, url: 'http://localhost:3000'}, %s}\n"
	modelWith = "actors: [{type: openai-computer-use, mission: m, %s}]\n"
	script    = "actors: [{type: scripted-browser}]\n"
)

func servedApp(fields string) string { return fmt.Sprintf(serveWith, fields) }
func model(fields string) string     { return fmt.Sprintf(modelWith, fields) }

func load(t testing.TB, manifest string) (*Lab, error) {
	if err := os.WriteFile("lab.yaml", []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("lab.yaml", Options{}, nil)
}

func enterProject(t testing.TB) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"humanish/scenarios/good.yaml": "browser:\n  startPath: /a\n  steps:\n    - {action: Wait-For-Text, value: Hi}\n    - {action: fill, selector: input}",
		"humanish/scenarios/bad.yaml":  "browser:\n  steps:\n    - {action: hover}\n    - {action: goto, expect: {title: t}}",
	} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

var refused = map[string]string{
	"lab.yaml:3: subject.source: this-repo":                         "subject: {source: this-repo}\n" + model(""),
	"lab.yaml:3: subject.serve: is only for":                        "subject: {source: app-url, appUrl: 'http://localhost/', serve: {start: s}}\n" + model(""),
	"lab.yaml:3: subject.repos: is only for":                        servedApp("repos: [a/b]") + model(""),
	"lab.yaml:3: subject.appUrl: example.test is not on this":       "subject: {source: app-url, appUrl: 'https://example.test/'}\n" + model(""),
	"lab.yaml:3: subject.appUrl: must be an address":                "subject: {source: app-url, appUrl: 'file:///etc'}\n" + model(""),
	"lab.yaml:3: subject.appUrl: several lanes":                     "subject: {source: app-url, appUrl: 'https://example.test/'}\n" + model("count: 2") + "policies: {allowPublicTargets: true}",
	"lab.yaml:3: subject.env[0]: must be the name":                  servedApp("env: [A=b]") + model(""),
	"lab.yaml:3: subject.localTree.exclude[0]":                      servedApp("localTree: {exclude: ['*.db']}") + model(""),
	"lab.yaml:3: subject.state.checkpoint: is missing":              servedApp("topology: shared-world") + model("count: 2"),
	"lab.yaml:4: actors[0].count: cannot be given together":         running + model("count: 2, lanes: [{id: a}]"),
	"lab.yaml:4: actors[0].count: a lab has from 1 to 16":           running + model("count: 1000000000"),
	"lab.yaml:4: actors[0].lanes[1].id: \"a\" is used twice":        running + model("lanes: [{id: a}, {id: a}]"),
	"lab.yaml:4: actors[0].lanes[0].device: must be one of":         running + model("lanes: [{device: watch}]"),
	"lab.yaml:4: actors[0].lanes[0].entry: must be a path":          running + model("lanes: [{entry: '//example.test/'}]"),
	"lab.yaml:4: actors[0].lanes[0].target: example.test":           running + model("lanes: [{target: 'http://example.test/'}]"),
	"lab.yaml:4: actors[0].tasks[0].success.any[0]: needs":          running + model("tasks: [{id: t, goal: g, success: {any: [{id: x}]}}]"),
	"lab.yaml:4: actors[0].mision: unknown field; did you mean":     running + model("mision: m"),
	"lab.yaml:5: execution.caps.dollars: unknown field":             running + model("") + "execution: {caps: {dollars: 1}}",
	"lab.yaml:5: execution.target: the lab is meant for a hosted":   running + model("") + "execution: {target: e2b-desktop}",
	"lab.yaml:5: policies.redactScreenshots":                        running + model("") + "policies: {redactScreenshots: true}",
	"lab.yaml:5: comms.sms: ebo sends and catches no SMS":           servedApp("") + model("") + "comms: {sms: {}}",
	"comms.email.connection: ebo uses no real mail provider (acme)": servedApp("") + model("") + "comms: {email: {connection: acme}}",
	"comms.email.kind: ebo uses no real mail provider (real)":       servedApp("") + model("") + "comms: {email: {kind: real}}",
	"comms.email.recipients[0].lane: must be one of lane-01":        servedApp("") + model("") + "comms: {email: {injectEnv: A, recipients: [{lane: x}]}}",
	"lab.yaml:5: scenario.ref: the working directory has neither":   running + script + "scenario: {ref: absent}",
	"bad.yaml:3: browser.steps[0].action: must be":                  running + script + "scenario: {ref: bad}",
	"bad.yaml:4: browser.steps[1].expect.title: unknown field":      running + script + "scenario: {ref: bad}",
}

func TestAFaultHasItsFileLineAndField(t *testing.T) {
	enterProject(t)
	for want, manifest := range refused {
		if _, err := load(t, head+manifest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFieldWithoutEffectIsAWarning(t *testing.T) {
	enterProject(t)
	for want, manifest := range map[string]string{
		"lab.yaml:5: telemetry: has no effect":                  running + model("") + "telemetry: {on: true}",
		"lab.yaml:5: scenario.ref: has no effect":               running + model("") + "scenario: {ref: good}",
		"lab.yaml:4: actors[0].mission: has no effect":          running + "actors: [{type: scripted-browser, mission: m}]\nscenario: {ref: good}",
		"lab.yaml:4: actors[0].persona: there is no":            running + model("persona: absent, count: 3"),
		"lab.yaml:4: actors[0].roster[0].host: has no effect":   running + model("roster: [{id: r, count: 2, host: true}]"),
		"lab.yaml:5: execution.concurrency: only 2 of the 3":    running + model("count: 3") + "execution: {concurrency: 2}",
		"lab.yaml:3: subject.state.checkpoint: has no effect: ": servedApp("state: {checkpoint: [{name: n, command: c}]}") + model(""),
	} {
		if lab, err := load(t, head+manifest); err != nil || len(lab.Warnings) != 1 || !strings.HasPrefix(lab.Warnings[0], want) {
			t.Errorf("got %q and %v, want %s", lab.Warnings, err, want)
		}
	}
}

func TestCommandsAndStepsKeepTheirOrder(t *testing.T) {
	enterProject(t)
	manifest := head + script + `scenario: {ref: good}
subject:
  source: clone
  repos: [a/b]
  serve: {install: i, build: b, start: s, url: "http://localhost:3000"}
  state: {seed: [{name: last, command: c, when: after-ready}, {name: third, command: c}, {name: early, command: c, when: before-build}]}`
	lab, err := load(t, manifest)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range append(lab.Study.Lab.App.Serve.Before, lab.Study.Lab.App.Serve.After...) {
		names = append(names, c.Name)
	}
	for _, step := range lab.Study.Lab.Steps {
		names = append(names, string(step.Action)+":"+step.Path+step.Value+step.Expect.Text)
	}
	if got := strings.Join(names, " "); got != "install early build third last goto:/a wait:Hi fill:${address}" || !lab.Study.Lab.DryRun {
		t.Error(got)
	}
	resaved, err := load(t, "\ufeff"+strings.ReplaceAll(manifest, "\n", "\r\n\r\n"))
	if err != nil || !reflect.DeepEqual(lab, resaved) || !IsLab("lab.yaml") {
		t.Errorf("with a byte order mark, CRLF and blank lines: %+v, %v", resaved, err)
	}
}

func FuzzLoad(f *testing.F) {
	for _, manifest := range refused {
		f.Add(head + manifest)
	}
	f.Fuzz(func(t *testing.T, manifest string) {
		enterProject(t)
		lab, err := load(t, manifest)
		if lab.Study.Revision = "r"; err == nil && (!lab.Study.Sound() || len(lab.Study.Lab.Lanes) != len(lab.Study.Conditions)) {
			t.Errorf("accepted as %+v", lab.Study)
		}
	})
}
