// Package studies is the part of the aggregates view that knows studies. It reads the
// facts of runners, completes the rows of the attempts that they launched, and answers
// how a study stands.
package studies

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// The tables have capital letters, which the rest of the view leaves to them.
const (
	revisions store.Table[study.Frozen]  = 'S' // id@revision
	current   store.Table[string]        = 'C' // id
	accounts  store.Table[study.Attempt] = 'A' // attempt
	results   store.Table[study.Result]  = 'R' // see resultKey; or runKey, then skipped
	totals    store.Table[total]         = 'T' // id@revision
	held      store.Table[string]        = 'H' // see runKey, then the attempt that holds the run
	runners   store.Table[study.Runner]  = 'N' // runner
	updated   store.Table[int64]         = 'U' // attempt, or runKey: when its latest fact was made
)

// skipped sorts after any attempt.
const skipped = "\xff"

// total is in whole billionths of a dollar and microseconds, which add up the same in any order.
type total struct{ Spend, Time int64 }

// Version changes whenever the same log would give other tables.
func Version() string {
	return strings.Join([]string{
		"1", revisions.Layout(), current.Layout(), accounts.Layout(), results.Layout(), totals.Layout(), held.Layout(), runners.Layout(), updated.Layout(),
		derivedStudies.Layout(), derivedResults.Layout(),
	}, " ")
}

func runsOf(name string) string { return name + "\x00" }

func runKey(run study.Run) string { return runsOf(run.StudyName()) + run.Key() }

// resultKey orders a run's attempts by their latest facts. Their numbers cannot: two logs
// that each tried the run, and of which one was pushed into the other, both count from 1.
func resultKey(view store.Reader, a *study.Attempt) string {
	made, _ := updated.Get(view, a.ID())
	return runKey(a.Run) + store.Number(made) + store.Number(a.Number) + a.ID()
}

// Apply reads a fact. Any publisher can append one, and one that is not whole is passed over.
func Apply(b *store.Batch, m *streams.Message) {
	applyDerived(b, m)
	if frozen, ok := streams.Fact(m, study.FactStudy); ok && frozen.Sound() {
		if first, known := revisions.Get(b, frozen.Name()); known {
			frozen.Time = first.Time
		}
		revisions.Set(b, frozen.Name(), frozen)
		current.Set(b, frozen.ID, frozen.Revision)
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
	before, known := accounts.Get(b, id)
	made, _ := updated.Get(b, id)
	if id == "" || a.Number < 1 || known && !replaces(&before, a, m.Made() >= made) {
		return
	}
	if latest {
		updated.Set(b, run, m.Made())
		results.Delete(b, run+skipped)
	}
	result, settled := results.Get(b, resultKey(b, a))
	if settled {
		results.Delete(b, resultKey(b, a))
	}
	updated.Set(b, id, max(made, m.Made()))
	if settled {
		results.Set(b, resultKey(b, a), result)
	}
	accounts.Set(b, id, *a)
	if a.End == nil {
		held.Set(b, run+id, id)
	} else {
		held.Delete(b, run+id)
	}
	b.Touch(id, m.Position)
}

// replaces reports whether a fact about an attempt takes the place of the one before it. The end that its runner
// saw outranks any time: a log that had only the start of the attempt pushed into it takes the runner for lost.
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
