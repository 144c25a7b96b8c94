package attemptrow

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// The labels with which studies and other formats say what an attempt was a try at.
const (
	LabelRevision     = "revision"
	LabelTaskRevision = "task_revision"
	LabelRun          = "run"
	labelTrialName    = "trial_name"
	labelNumber       = "attempt_number"
	labelRetryOf      = "retry_of"
)

// Superseded is why the policy of latest attempts leaves one out.
const Superseded = "a later attempt of its run counts instead"

func (b *Row) setRun() {
	if b.Task == "" {
		return
	}
	cell := strings.Join([]string{b.Study, b.Label(LabelRevision), b.Task, b.Label(LabelTaskRevision), b.Condition, b.Harness, b.RunModel()}, "\x00")
	b.Cell, b.Run = xxhash.Sum64String(cell), xxhash.Sum64String(cell+"\x00"+b.Replica()+"\x00"+b.Label(LabelRun))
}

// RunModel is the model as far as it tells runs apart. Whoever names a run or a revision
// has fixed it, and an attempt of theirs that failed at once may show none.
func (b *Row) RunModel() string {
	if b.Label(LabelRevision) != "" || b.Label(LabelRun) != "" {
		return b.Label("model")
	}
	return b.Model
}

// Replica names the attempt's trial, which some formats do not number.
func (b *Row) Replica() string { return cmp.Or(b.Trial, b.Label(labelTrialName)) }

// Rank orders the attempts of a run. It knows nothing of how they ended.
type Rank struct {
	ID      string
	retryOf string
	number  int
	started contracts.Time
}

// Rank returns the attempt's place in its run.
func (b *Row) Rank() Rank {
	r := Rank{ID: b.ID, retryOf: b.Label(labelRetryOf), started: b.Started}
	if number := b.Label(labelNumber); number != "" {
		r.number, _ = strconv.Atoi(number)
	}
	return r
}

// After reports whether r is the later attempt: by what was declared, and else by their starts.
func (r Rank) After(other Rank) bool {
	if r.retryOf == other.ID || other.retryOf == r.ID {
		return r.retryOf == other.ID
	}
	return cmp.Or(cmp.Compare(r.number, other.number), cmp.Compare(r.started, other.started), strings.Compare(r.ID, other.ID)) > 0
}

// Counts returns the test of whether an attempt counts. It reads the whole set, not what a
// filter leaves of it, so that no filter can bring back an attempt that went better. Attempts
// that differ in one of the labels are never of the same run.
func Counts(p query.AttemptPolicy, set Set, labels ...string) (Test, error) {
	if p == query.AllAttempts || p == "" {
		return func(*Row) bool { return true }, nil
	} else if p != query.LatestAttempts {
		return nil, contracts.Usagef("the attempts that count are %s or %s, not %q", query.AllAttempts, query.LatestAttempts, p)
	}
	run := func(b *Row) uint64 {
		id := b.Run
		for _, key := range labels {
			id = id*31 + xxhash.Sum64String(b.Label(key))
		}
		return id
	}
	latest := map[uint64]Rank{}
	for b := range set {
		if b.Run == 0 {
			continue
		}
		if held, seen := latest[run(b)]; !seen || b.Rank().After(held) {
			latest[run(b)] = b.Rank()
		}
	}
	return func(b *Row) bool { return b.Run == 0 || latest[run(b)].ID == b.ID }, nil
}
