package attemptrow

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// The labels with which studies and other formats say which run an attempt belongs to.
const (
	LabelRevision       = "revision"
	LabelTaskRevision   = "task_revision"
	LabelOtherRevisions = "other_revisions"
	LabelRun            = "run"
	labelTrialName      = "trial_name"
	labelNumber         = "attempt_number"
	labelRetryOf        = "retry_of"
)

// Superseded is the reason why the policy of latest attempts excludes an attempt.
const Superseded = "a later attempt of its run counts instead"

func (row *Row) setRun() {
	if row.Task == "" {
		return
	}
	// Within a study's revision, a retry may have had another verifier than the attempt before it.
	revision := cmp.Or(row.Label(LabelRevision), row.Label(LabelTaskRevision))
	cell := strings.Join([]string{row.Study, revision, row.Task, row.Condition, row.Harness, row.RunModel()}, "\x00")
	row.Cell = xxhash.Sum64String(cell)
	row.Run = xxhash.Sum64String(cell + "\x00" + row.Replica() + "\x00" + row.Label(LabelRun))
}

// RunModel returns the model by which runs are told apart. If a label names the run or the revision, the recorded model is
// ignored, because an attempt that failed at once may have recorded none.
func (row *Row) RunModel() string {
	if row.Label(LabelRevision) != "" || row.Label(LabelRun) != "" {
		return row.Label("model")
	}
	return row.Model
}

// Replica names the attempt's trial, which some formats do not number.
func (row *Row) Replica() string { return cmp.Or(row.Trial, row.Label(labelTrialName)) }

// Rank orders the attempts of a run. It does not depend on how they ended.
type Rank struct {
	ID      string
	retryOf string
	number  int
	started contracts.Time
}

// Rank returns the attempt's place in its run.
func (row *Row) Rank() Rank {
	r := Rank{ID: row.ID, retryOf: row.Label(labelRetryOf), started: row.Started}
	if number := row.Label(labelNumber); number != "" {
		r.number, _ = strconv.Atoi(number)
	}
	return r
}

// After reports whether r is the later attempt. Declared retries and attempt numbers decide first, and then the start times.
func (r Rank) After(other Rank) bool {
	if r.retryOf == other.ID || other.retryOf == r.ID {
		return r.retryOf == other.ID
	}
	return cmp.Or(cmp.Compare(r.number, other.number), cmp.Compare(r.started, other.started), strings.Compare(r.ID, other.ID)) > 0
}

// CountedUnder returns the predicate that an attempt counts under a policy. The set must not be filtered, so that no filter can
// bring back an earlier attempt that went better. Attempts that differ in one of the labels are never of the same run.
func CountedUnder(p query.AttemptPolicy, set Set, labels ...string) (Predicate, error) {
	if p == query.AllAttempts || p == "" {
		return func(*Row) bool { return true }, nil
	} else if p != query.LatestAttempts {
		return nil, contracts.Usagef("the attempts that count are %s or %s, not %q", query.AllAttempts, query.LatestAttempts, p)
	}
	run := func(row *Row) uint64 {
		id := row.Run
		for _, key := range labels {
			id = id*31 + xxhash.Sum64String(row.Label(key))
		}
		return id
	}
	latest := map[uint64]Rank{}
	for row := range set {
		if row.Run == 0 {
			continue
		}
		if current, seen := latest[run(row)]; !seen || row.Rank().After(current) {
			latest[run(row)] = row.Rank()
		}
	}
	return func(row *Row) bool { return row.Run == 0 || latest[run(row)].ID == row.ID }, nil
}
