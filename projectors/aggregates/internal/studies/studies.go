// Package studies holds the tables of the aggregates view that are about studies. It reads the runners' facts, completes the
// rows of the attempts that they launched, and answers the queries for a study's status.
package studies

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// These tables are named by capital letters, which no other table of the view uses.
const (
	revisions     store.Table[study.Frozen]       = 'S' // id@revision
	current       store.Table[string]             = 'C' // id
	attempts      store.Table[study.Attempt]      = 'A' // attempt
	results       store.Table[study.Result]       = 'R' // see resultKey; or runKey, then skipped
	totals        store.Table[total]              = 'T' // id@revision
	running       store.Table[string]             = 'H' // see runKey, then the attempt that holds the run
	runners       store.Table[study.Runner]       = 'N' // runner
	updated       store.Table[int64]              = 'U' // attempt, runKey or id@revision: when its latest fact was made
	keptIn        store.Table[string]             = 'K' // attempt, then revision: another revision in which it counts
	verifications store.Table[study.Verification] = 'V' // attempt, then when it was made
	resultKeys    store.Table[[]string]           = 'I' // attempt: the keys of its results, first that of the revision which was run last
)

// skipped ends the key of a skipped run's result. It sorts after the keys of the run's attempts.
const skipped = "\xff"

// total is what a revision has used, in billionths of a dollar and in microseconds. Integers add up the same in any order.
type total struct{ Spend, Time int64 }

// Version changes whenever the same log would give other tables.
func Version() string {
	return strings.Join([]string{
		"2", revisions.Layout(), current.Layout(), attempts.Layout(), results.Layout(), totals.Layout(), running.Layout(), runners.Layout(), updated.Layout(),
		keptIn.Layout(), verifications.Layout(), resultKeys.Layout(), importedStudies.Layout(), importedResults.Layout(),
	}, " ")
}

func runsPrefix(name string) string { return name + "\x00" }

func runKey(run study.Run) string { return runsPrefix(run.StudyName()) + run.Key() }

// resultKey orders a run's attempts by the times of their latest facts. Their numbers are not enough: if two logs each tried
// the run, and one was pushed into the other, both attempts have the number 1.
func resultKey(view store.Reader, a *study.Attempt) string {
	made, _ := updated.Get(view, a.ID())
	return runKey(a.Run) + store.Number(made) + store.Number(a.Number) + a.ID()
}

// Apply applies a fact to the tables. Any publisher can append a fact, so an invalid fact is ignored.
func Apply(b *store.Batch, m *streams.Message) {
	applyImported(b, m)
	if frozen, ok := streams.Fact(m, study.FactStudy); ok && frozen.Sound() {
		applyStudy(b, frozen, m)
	}
	if v, ok := streams.Fact(m, study.FactVerification); ok {
		_, id := m.Kind()
		verifications.Set(b, id+"\x00"+store.Number(m.Made()), v)
		b.Touch(id, m.Position)
	}
	if a, ok := streams.Fact(m, study.FactRun); ok && m.Subject == contracts.FactSubject(study.FactRun, a.Key()) {
		applyRun(b, &a, m)
	}
	if runner, ok := streams.Fact(m, study.FactRunner); ok && runner.Gone {
		runners.Delete(b, runner.ID)
	} else if ok {
		runners.Set(b, runner.ID, runner)
	}
}

func applyStudy(b *store.Batch, frozen study.Frozen, m *streams.Message) {
	name := frozen.Name()
	if first, known := revisions.Get(b, name); known {
		frozen.Time = first.Time
	}
	revisions.Set(b, name, frozen)
	current.Set(b, frozen.ID, frozen.Revision)
	made, _ := updated.Get(b, name)
	updated.Set(b, name, max(made, m.Made()))
	// An attempt that counts in several revisions is labelled with the one that was run last.
	for _, r := range results.Scan(b, runsPrefix(name)) {
		if keys, _ := resultKeys.Get(b, r.ID); len(keys) > 1 {
			b.Touch(r.ID, m.Position)
		}
	}
}

func applyRun(b *store.Batch, a *study.Attempt, m *streams.Message) {
	run, id := runKey(a.Run), a.ID()
	runUpdated, _ := updated.Get(b, run)
	latest := m.Made() >= runUpdated
	if a.Skipped != "" {
		if latest {
			updated.Set(b, run, m.Made())
			results.Set(b, run+skipped, study.Result{Attempt: study.Attempt{Run: a.Run, TaskRevision: a.TaskRevision, Skipped: a.Skipped}})
		}
		return
	}
	before, known := attempts.Get(b, id)
	made, _ := updated.Get(b, id)
	if id == "" || a.Number < 1 {
		return
	}
	if a.KeptFrom == "" && known && !replaces(&before, a, m.Made() >= made) {
		return
	}
	if latest {
		updated.Set(b, run, m.Made())
		results.Delete(b, run+skipped)
	}
	b.Touch(id, m.Position)
	if a.KeptFrom != "" {
		keptIn.Set(b, id+a.Revision, a.Revision)
		return
	}
	updated.Set(b, id, max(made, m.Made()))
	attempts.Set(b, id, *a)
	if a.End == nil {
		running.Set(b, run+id, id)
	} else {
		running.Delete(b, run+id)
	}
}

// replaces reports whether a fact about an attempt replaces the stored one. An end that the runner saw outranks any later fact
// without one, because a log that was pushed only the start of the attempt will record the runner as lost.
func replaces(before, next *study.Attempt, later bool) bool {
	if runKey(before.Run) != runKey(next.Run) || before.Number != next.Number {
		return false
	}
	seenToEnd := func(a *study.Attempt) bool { return a.End != nil && a.End.How != study.Lost }
	if seenToEnd(before) != seenToEnd(next) {
		return seenToEnd(next)
	}
	return later
}
