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

// admit measures an attempt, and finds the objections that do not depend on the other side.
func admit(b *attemptrow.Row, measure *attemptrow.Measure) *member {
	m := &member{id: b.ID, task: b.Task, taskRevision: b.Label(attemptrow.LabelTaskRevision), replica: b.Replica()}
	for i, key := range conditionKeys {
		m.conditions[i], _ = key(b)
	}
	var problem string
	m.value, problem = measure.Of(b)
	switch {
	case b.Qualification == contracts.Unqualified:
		m.object(contracts.FatalObjection("unqualified", "qualification", "it is unqualified"))
	case problem != "":
		m.lowerBound = query.IsLowerBound(problem)
		m.object(contracts.FatalObjection("measure-unavailable", measure.Name, "the measure is unavailable: "+problem))
	case b.State == contracts.StateRunning:
		m.object(contracts.FatalObjection("running", "state", "it is still running"))
	case b.Qualification == contracts.Incomplete && !measure.Outcome:
		m.object(contracts.FatalObjection("incomplete", "qualification", "its capture was cut off"))
	case b.Qualification != contracts.Qualified:
		m.object(contracts.Caveat("capture-gaps", "qualification", "the record has gaps"))
	}
	for _, capability := range measure.Needs {
		if b.ShowsPartly(capability) {
			m.object(contracts.CapabilityObjection(string(capability), contracts.Partial, "a source shows "+string(capability)+" only in part"))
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

// pairRules says what the two attempts of a pair are expected to share: their task, its revision, and the conditions.
var pairRules = func() []contracts.PairRule[*member] {
	taskKeys := []string{"task", attemptrow.LabelTaskRevision}
	otherTask := contracts.FatalObjection("task-mismatch", "task", "the pair's tasks differ")
	rules := []contracts.PairRule[*member]{{
		Value: func(m *member) string { return m.task }, Keys: taskKeys,
		Unknown: otherTask, Undeclared: otherTask,
	}, {
		Value: func(m *member) string { return m.taskRevision }, Keys: taskKeys,
		Unknown:    contracts.Caveat("task-revision-unknown", "task", "only one side names the task's revision"),
		Undeclared: contracts.FatalObjection("task-mismatch", "task", "the pair has different revisions of its task"),
	}}
	for i, key := range conditions {
		rules = append(rules, contracts.PairRule[*member]{
			Value: func(m *member) string { return m.conditions[i] }, Keys: []string{key},
			Undeclared: contracts.Caveat("other-difference", key, "the sides also differ in "+key),
		})
	}
	return rules
}()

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
