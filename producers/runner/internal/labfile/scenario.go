package labfile

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

const maxSteps = 1000

type scenario struct {
	Schema  string `json:"schema"`
	ID      string `json:"id"`
	Title   string `json:"title"`
	Goal    string `json:"goal"`
	Persona string `json:"persona"`
	Mode    string `json:"mode"`
	Browser struct {
		StartPath string `json:"startPath"`
		Steps     []step `json:"steps"`
	} `json:"browser"`
	// Steps are prose, unless they have an action.
	Steps []struct {
		step
		Browser *step `json:"browser"`
	} `json:"steps"`
}

type step struct {
	ID          string       `json:"id"`
	Name        string       `json:"name"`
	Label       string       `json:"label"`
	Action      string       `json:"action"`
	Path        string       `json:"path"`
	Selector    string       `json:"selector"`
	Value       string       `json:"value"`
	Expect      *expectation `json:"expect"`
	Expectation *expectation `json:"expectation"`
}

type expectation struct{ study.Expectation }

// SetShorthand implements [config.Shorthand].
func (e *expectation) SetShorthand(text string) error {
	e.Text = strings.TrimSpace(text)
	return nil
}

// actionNames holds the spellings of each action, in lower case and without separators.
var actionNames = map[string]study.StepAction{
	"goto": study.StepGoto, "open": study.StepGoto, "navigate": study.StepGoto, "click": study.StepClick, "press": study.StepClick,
	"fill": study.StepFill, "type": study.StepFill,
	"waitfortext": study.StepWait, "asserttext": study.StepWait, "expecttext": study.StepWait, waitForSelector: study.StepWait,
}

const waitForSelector = "waitforselector"

func (r *reader) readScenario() {
	ref := r.Scenario.Ref
	path := findFile("scenarios", ref)
	if info, err := os.Stat(ref); path == "" && err == nil && !info.IsDir() {
		path = ref
	}
	switch {
	case ref == "":
		r.faults.Add("scenario.ref", "is missing; a scripted actor replays a scenario's steps")
	case path == "":
		r.faults.Add("scenario.ref", "the working directory has neither humanish/scenarios/%s.yaml nor a file %[1]s", ref)
	default:
		var s scenario
		r.load(path, &s, func(faults config.Faults) { r.lab.Steps = s.steps(faults) })
		r.out.Prompt = cmp.Or(strings.TrimSpace(s.Goal), s.Title, ref)
	}
}

func (s *scenario) steps(faults config.Faults) (steps []study.Step) {
	faults.WarnOfUnknownFields("steps")
	taken := map[string]bool{}
	add := func(faults config.Faults, given step) {
		given.ID = cmp.Or(given.ID, fmt.Sprintf("step-%02d", len(steps)+1))
		studyfile.CheckID(faults, given.ID, taken)
		steps = append(steps, given.read(faults, s.Browser.StartPath))
	}
	for i, given := range s.Browser.Steps {
		add(faults.In("browser.steps[%d]", i), given)
	}
	for i, given := range s.Steps {
		switch {
		case len(s.Browser.Steps) > 0, given.Browser == nil && given.Action == "":
			faults.In("steps[%d]", i).Warn("", "has no effect: only a step with an action is replayed, and only where there is no browser.steps")
		case given.Browser != nil:
			inner := *given.Browser
			inner.ID, inner.Name = cmp.Or(given.ID, inner.ID), cmp.Or(given.Name, given.Label)
			add(faults.In("steps[%d].browser", i), inner)
		default:
			add(faults.In("steps[%d]", i), given.step)
		}
	}
	if len(steps) == 0 || len(steps) > maxSteps {
		faults.Add("browser.steps", "must list from 1 to %d steps to replay", maxSteps)
	} else if steps[0].Action != study.StepGoto && s.Browser.StartPath != "" {
		steps = append([]study.Step{{ID: "open-start-path", Label: "Open the app", Action: study.StepGoto, Path: s.Browser.StartPath}}, steps...)
	}
	return steps
}

func (s *step) read(faults config.Faults, startPath string) study.Step {
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(s.Action))
	out := study.Step{ID: s.ID, Label: cmp.Or(s.Name, s.Label, s.ID), Action: actionNames[name]}
	if expect := cmp.Or(s.Expect, s.Expectation); expect != nil {
		out.Expect = expect.Expectation
	}
	var used string
	switch {
	case out.Action == study.StepGoto:
		out.Path, used = cmp.Or(s.Path, startPath), "path"
	case out.Action == study.StepClick:
		out.Selector, used = cmp.Or(s.Selector, "button, input[type=submit], input[type=button], [role=button]"), "selector"
	case s.Selector == "" && (out.Action == study.StepFill || name == waitForSelector):
		faults.Add("selector", "is missing")
	case out.Action == study.StepFill:
		out.Selector, out.Value, used = s.Selector, s.Value, "selector value"
		if !faults.Given("value") {
			out.Value = study.AddressPlaceholder
		}
	case name == waitForSelector:
		out.Selector, used = s.Selector, "selector"
	case out.Action == study.StepWait:
		out.Expect.Text, used = cmp.Or(out.Expect.Text, s.Value), "value"
		if out.Expect.Text == "" {
			faults.Add("expect.text", "is missing")
		}
	default:
		faults.Add("action", "must be goto, click, fill, waitForText, assertText or waitForSelector")
	}
	for _, field := range []string{"path", "selector", "value"} {
		if used != "" && faults.Given(field) && !strings.Contains(used, field) {
			faults.Warn(field, "has no effect on the action %s", s.Action)
		}
	}
	return out
}
