package comparison

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// conditions are the keys in which a pair is expected to agree, unless the sides are chosen by them.
var conditions = [...]string{"harness", "model", "condition", attemptrow.LabelRevision}

var conditionKeys = attemptrow.KeysOf(conditions[:])

// member is what a comparison keeps of an attempt on one of its sides.
type member struct {
	id, task, taskRevision, replica string
	conditions                      [len(conditions)]string
	value                           float64
	// lowerBound is set if the value is only a lower bound.
	lowerBound bool
	// unreviewed is set if the value would be that of a proposal which nobody has reviewed.
	unreviewed bool
	// objections are those that apply whatever the attempt is compared with.
	objections []contracts.Objection
}

// newMember measures an attempt, and finds the objections that do not depend on the other side.
func newMember(row *attemptrow.Row, measure *attemptrow.Measure) *member {
	m := &member{id: row.ID, task: row.Task, taskRevision: row.Label(attemptrow.LabelTaskRevision), replica: row.Replica()}
	for i, key := range conditionKeys {
		m.conditions[i], _ = key(row)
	}
	var problem string
	m.value, problem = measure.Of(row)
	switch {
	case row.Qualification == contracts.Unqualified:
		m.addObjection(contracts.FatalObjection("unqualified", "qualification", "it is unqualified"))
	case problem != "":
		m.lowerBound = query.IsLowerBound(problem)
		m.unreviewed = problem == attemptrow.NotReviewed
		m.addObjection(contracts.FatalObjection("measure-unavailable", measure.Name, "the measure is unavailable: "+problem))
	case row.State == contracts.StateRunning:
		m.addObjection(contracts.FatalObjection("running", "state", "it is still running"))
	case row.Qualification == contracts.Incomplete && !measure.Outcome:
		m.addObjection(contracts.FatalObjection("incomplete", "qualification", "its capture was cut off"))
	case row.Qualification != contracts.Qualified:
		m.addObjection(contracts.Caveat("capture-gaps", "qualification", "the record has gaps"))
	}
	for _, capability := range measure.Needs {
		if row.ShowsPartly(capability) {
			m.addObjection(contracts.CapabilityObjection(string(capability), contracts.Partial, "a source shows "+string(capability)+" only in part"))
		}
	}
	return m
}

func (m *member) addObjection(o contracts.Objection) { m.objections = append(m.objections, o) }

// problem says why the attempt cannot be compared with any other, or returns "".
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

// outcomeLabels are the labels that say how an attempt went or which one it is, and not how it was set up.
var outcomeLabels = []string{
	"reward", "exception", "exit_status", "verdict", "outcome", "swebench", "retry_of", "attempt_number", "trial_name",
	attemptrow.LabelRun, attemptrow.LabelTaskRevision, attemptrow.LabelOtherRevisions,
}

// commonLabels finds the labels that have the same value in all attempts of a side.
type commonLabels struct {
	attempts int
	labels   []attemptrow.Label
}

func (c *commonLabels) add(row *attemptrow.Row) {
	c.attempts++
	if c.attempts == 1 {
		c.labels = slices.Clone(row.Labels)
	}
	c.labels = slices.DeleteFunc(c.labels, func(l attemptrow.Label) bool { return row.Label(l.Key) != l.Value })
}

// confounders lists the labels that have one value on the left and another on the right.
func confounders(left, right *commonLabels, declared []string) (keys []string) {
	if min(left.attempts, right.attempts) < 2 {
		return nil
	}
	for _, l := range left.labels {
		differs := slices.ContainsFunc(right.labels, func(r attemptrow.Label) bool { return r.Key == l.Key && r.Value != l.Value })
		if differs && !slices.Contains(slices.Concat(declared, outcomeLabels, conditions[:]), l.Key) {
			keys = append(keys, l.Key)
		}
	}
	return keys
}
