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
	results   store.Table[study.Result]  = 'R' // see runKey, then the attempt's number or skipped
	totals    store.Table[total]         = 'T' // id@revision
	held      store.Table[string]        = 'H' // see runKey; the attempt that holds the run
	runners   store.Table[study.Runner]  = 'N' // runner
)

// skipped sorts after the number of any attempt.
const skipped = "\xff"

// total is in whole billionths of a dollar and microseconds, which add up the same in any order.
type total struct{ Spend, Time int64 }

// Version changes whenever the same log would give other tables.
func Version() string {
	return strings.Join([]string{
		"1", revisions.Layout(), current.Layout(), accounts.Layout(), results.Layout(), totals.Layout(), held.Layout(), runners.Layout(),
		derivedStudies.Layout(), derivedResults.Layout(),
	}, " ")
}

func runsOf(name string) string { return name + "\x00" }

func runKey(run study.Run) string { return runsOf(run.StudyName()) + run.Key() }

func resultKey(a *study.Attempt) string { return runKey(a.Run) + store.Number(a.Number) }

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
		applyRun(b, &a, m.Position)
	}
	if runner, ok := streams.Fact(m, study.FactRunner); ok && runner.Gone {
		runners.Delete(b, runner.ID)
	} else if ok {
		runners.Set(b, runner.ID, runner)
	}
}

func applyRun(b *store.Batch, a *study.Attempt, position uint64) {
	run, id := runKey(a.Run), a.ID()
	if a.Skipped != "" {
		results.Set(b, run+skipped, study.Result{Attempt: study.Attempt{Run: a.Run, TaskRevision: a.TaskRevision, Skipped: a.Skipped}})
		return
	}
	if before, known := accounts.Get(b, id); id == "" || a.Number < 1 || known && resultKey(&before) != resultKey(a) {
		return
	}
	results.Delete(b, run+skipped)
	if accounts.Set(b, id, *a); a.End == nil {
		held.Set(b, run, id)
	} else {
		held.Delete(b, run)
	}
	b.Touch(id, position)
}
