package comparison

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// conditions are the keys that a pair is expected to share, unless the sides are chosen by them.
var conditions = [...]string{"harness", "model", "condition", attemptrow.LabelRevision}

var conditionKeys = attemptrow.KeysOf(conditions[:])

// member is what a comparison keeps of an attempt on one of its sides.
type member struct {
	id, task, taskRevision, replica string
	conditions                      [len(conditions)]string
	value                           float64
	// lowerBound is set if the value is one.
	lowerBound bool
	// objections are those that hold whatever it is compared with.
	objections []contracts.Objection
}

func fatal(code, dimension, detail string) contracts.Objection {
	return contracts.Objection{Code: code, Dimension: dimension, Detail: detail, Fatal: true}
}

func caveat(code, dimension, detail string) contracts.Objection {
	return contracts.Objection{Code: code, Dimension: dimension, Detail: detail}
}

// admit measures an attempt, and is the part of the gate that looks at one side.
func admit(b *attemptrow.Row, measure *attemptrow.Measure) *member {
	m := &member{id: b.ID, task: b.Task, taskRevision: b.Label(attemptrow.LabelTaskRevision), replica: b.Replica()}
	for i, key := range conditionKeys {
		m.conditions[i], _ = key(b)
	}
	var problem string
	m.value, problem = measure.Of(b)
	switch {
	case b.Qualification == contracts.Unqualified:
		m.object(fatal("unqualified", "qualification", "it is unqualified"))
	case problem != "":
		m.lowerBound = query.IsLowerBound(problem)
		m.object(fatal("measure-unavailable", measure.Name, "the measure is unavailable: "+problem))
	case b.State == contracts.StateRunning:
		m.object(fatal("running", "state", "it is still running"))
	case b.Qualification == contracts.Incomplete && !measure.Outcome:
		m.object(fatal("incomplete", "qualification", "its capture was cut off"))
	case b.Qualification != contracts.Qualified:
		m.object(caveat("capture-gaps", "qualification", "the record has gaps"))
	}
	for _, capability := range measure.Needs {
		if b.ShowsPartly(capability) {
			m.object(caveat("capability-partial", string(capability), "a source shows "+string(capability)+" only in part"))
		}
	}
	return m
}

func (m *member) object(o contracts.Objection) { m.objections = append(m.objections, o) }

// problem says why the attempt cannot be compared with anything, if it cannot.
func (m *member) problem() string {
	if len(m.objections) > 0 && m.objections[0].Fatal {
		return m.objections[0].Detail
	}
	return ""
}

// between is the part of the gate that looks at both sides. Declared are the keys in which they are meant to differ.
func between(left, right *member, declared []string) (objections []contracts.Objection) {
	switch {
	case slices.Contains(declared, "task") || slices.Contains(declared, attemptrow.LabelTaskRevision):
	case left.task != right.task:
		objections = append(objections, fatal("task-mismatch", "task", "the pair's tasks differ"))
	case left.taskRevision == right.taskRevision:
	case left.taskRevision == "" || right.taskRevision == "":
		objections = append(objections, caveat("task-revision-unknown", "task", "only one side names the task's revision"))
	default:
		objections = append(objections, fatal("task-mismatch", "task", "the pair has different revisions of its task"))
	}
	for i, key := range conditions {
		if x, y := left.conditions[i], right.conditions[i]; x != y && x != "" && y != "" && !slices.Contains(declared, key) {
			objections = append(objections, caveat("other-difference", key, "the sides also differ in "+key))
		}
	}
	return objections
}

// outcomes are labels that say how an attempt went or which one it is, not how it was set up.
var outcomes = []string{
	"reward", "exception", "exit_status", "verdict", "outcome", "swebench", "retry_of", "attempt_number", "trial_name",
	attemptrow.LabelRun, attemptrow.LabelTaskRevision,
}

// constants finds the labels that all attempts of a side have with one value.
type constants struct {
	attempts int
	labels   []attemptrow.Label
}

func (c *constants) add(b *attemptrow.Row) {
	if c.attempts++; c.attempts == 1 {
		c.labels = slices.Clone(b.Labels)
	}
	c.labels = slices.DeleteFunc(c.labels, func(l attemptrow.Label) bool { return b.Label(l.Key) != l.Value })
}

// confounders lists the labels that have one value on the left and another on the right.
func confounders(left, right *constants, declared []string) (keys []string) {
	if min(left.attempts, right.attempts) < 2 {
		return nil
	}
	for _, l := range left.labels {
		differs := slices.ContainsFunc(right.labels, func(r attemptrow.Label) bool { return r.Key == l.Key && r.Value != l.Value })
		if differs && !slices.Contains(slices.Concat(declared, outcomes, conditions[:]), l.Key) {
			keys = append(keys, l.Key)
		}
	}
	return keys
}
