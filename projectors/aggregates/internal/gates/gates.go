// Package gates holds the tables of the aggregates view that are about the verification gate. It folds the gate's facts into
// runs, and the tool recorder's facts into sessions and their tool calls.
package gates

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// These tables are named by digits, which no other table of the view uses.
const (
	heads    store.Table[head]             = '1' // gate
	runs     store.Table[verification.Run] = '2' // run
	sessions store.Table[guarded.Session]  = '3' // session
	actions  store.Table[guarded.Action]   = '4' // session, action
)

// head is the state of a gate after the fact at a position.
type head struct {
	Position uint64
	// Run is the id of the latest run, if there is one.
	Run string
}

// Version changes whenever the same log would give other tables.
func Version() string {
	return strings.Join([]string{"1", heads.Layout(), runs.Layout(), sessions.Layout(), actions.Layout()}, " ")
}

// Apply applies a fact to the tables. Any publisher can append a fact, so an illegal step is ignored.
func Apply(b *store.Batch, m *streams.Message) {
	if gate, ok := strings.CutPrefix(m.Subject, contracts.FactSubjects+string(verification.Fact.Name())+"."); ok {
		applyStep(b, gate, m)
	}
	if e, ok := streams.Fact(m, guarded.Fact); ok && m.Chained() && m.Subject == contracts.FactSubject(guarded.Fact, e.Session.ID) {
		sessions.Set(b, e.Session.ID, e.Session)
		if e.Action != nil {
			actions.Set(b, e.Session.ID+e.Action.ID, *e.Action)
		}
	}
}

func applyStep(b *store.Batch, gate string, m *streams.Message) {
	at, _ := heads.Get(b, gate)
	if m.Position <= at.Position {
		return // the message is redelivered after a crash
	}
	if s, ok := streams.Fact(m, verification.Fact); ok && m.Chained() {
		if s.Plan != nil && openRun(b, gate, at, &s) {
			at.Run = s.Run
		} else if run, known := runs.Get(b, s.Run); s.Plan == nil && known && run.Gate == gate && run.Apply(&s) == nil {
			runs.Set(b, run.ID, run)
		}
	}
	at.Position = m.Position
	heads.Set(b, gate, at)
}

// openRun adds a run, unless its id is taken or the gate has an active one.
func openRun(b *store.Batch, gate string, at head, s *verification.Step) bool {
	run, err := verification.Open(s, gate, at.Position)
	latest, _ := runs.Get(b, at.Run)
	if _, taken := runs.Get(b, s.Run); err != nil || taken || latest.State.Active() {
		return false
	}
	if run.Supersedes != "" {
		if run.Supersedes != latest.ID || latest.Apply(s) != nil {
			return false
		}
		runs.Set(b, latest.ID, latest)
	}
	runs.Set(b, run.ID, *run)
	return true
}
