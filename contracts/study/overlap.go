package study

import (
	"fmt"
	"maps"
	"slices"
)

// Overlap says which runs two revisions of a study share. A run is known by what its agent is given: the task without its
// verifier, the condition, the caps of one attempt, and the trial's number.
type Overlap struct {
	tasks, conditions map[string]bool
	trials            int
	// Changes names what the agent is given differently, such as "the prompt of the task t".
	Changes []string
}

// Has reports whether both revisions have the run.
func (o *Overlap) Has(run Run) bool {
	return o.tasks[run.Task] && o.conditions[run.Condition] && run.Trial >= 1 && run.Trial <= o.trials
}

// Overlap compares the study with another of its revisions.
func (s *Study) Overlap(other *Study) *Overlap {
	o := &Overlap{trials: min(s.Trials, other.Trials)}
	if digest(s.Caps.ofAttempt()) != digest(other.Caps.ofAttempt()) {
		o.Changes = []string{"the caps of an attempt"}
		return o
	}
	if digest(s.labInputs()) != digest(other.labInputs()) {
		o.Changes = []string{"the lab"}
		return o
	}
	o.tasks = unchanged(o, "task", s.Tasks, other.Tasks)
	o.conditions = unchanged(o, "condition", s.Conditions, other.Conditions)
	if s.Lab != nil {
		lanes := unchanged(o, "lane", s.Lab.Lanes, other.Lab.Lanes)
		maps.DeleteFunc(o.conditions, func(id string, _ bool) bool { return !lanes[id] })
	}
	return o
}

// labInputs returns what every lane of a lab is given. In a shared world that includes the other lanes.
func (s *Study) labInputs() []any {
	if s.Lab == nil {
		return nil
	}
	lab := *s.Lab
	lab.Title = ""
	if lab.Shared {
		return []any{lab, s.Tasks, s.Conditions}
	}
	lab.Lanes, lab.Concurrency = nil, 0
	return []any{lab, s.Tasks}
}

func (l Lane) inputs() (string, []input) { return l.ID, []input{{"settings", l}} }

// input is one part of what an agent is given.
type input struct {
	name  string
	value any
}

type hasInputs interface {
	inputs() (id string, all []input)
}

// unchanged returns the ids of the tasks or conditions that have the same inputs in both lists, and notes the changes of the others.
func unchanged[T hasInputs](o *Overlap, kind string, ours, theirs []T) map[string]bool {
	before := map[string][]input{}
	for _, item := range theirs {
		id, inputs := item.inputs()
		before[id] = inputs
	}
	same := map[string]bool{}
	for _, item := range ours {
		id, inputs := item.inputs()
		same[id] = before[id] != nil
		for i, old := range before[id] {
			if digest(old.value) != digest(inputs[i].value) {
				same[id] = false
				o.Changes = append(o.Changes, fmt.Sprintf("the %s of the %s %s", old.name, kind, id))
			}
		}
	}
	return same
}

func (t Task) inputs() (string, []input) {
	// Without a setup, only the verifier gets the task's variables.
	var setup [][]string
	if len(t.Setup) > 0 {
		setup = [][]string{t.Setup, slices.Sorted(slices.Values(t.Env))}
	}
	return t.ID, []input{{"prompt", t.Prompt}, {"workspace", []any{t.Workspace, t.Repository}}, {"setup", setup}}
}

func (c Condition) inputs() (string, []input) {
	settings := c
	settings.Prompt, settings.Files = "", nil
	settings.Env = slices.Sorted(slices.Values(c.Env))
	return c.ID, []input{{"prompt", c.Prompt}, {"files", c.Files}, {"settings", settings}}
}

// ofAttempt returns the caps that bound an agent's own work.
func (c Caps) ofAttempt() Caps {
	return Caps{Seconds: c.Seconds, USD: c.USD, OutputBytes: c.OutputBytes}
}
