package insights

import (
	"path"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
)

// mendWindow is how many of the calls that follow a failure may be its mend.
const mendWindow = 3

// failure is an occurrence that waits for its cost and its mend.
type failure struct {
	*occurrence
	call *call
	// order is that of the result. A call that was made before it is no reaction to it.
	order int
	// callsLeft is how many more calls may mend it.
	callsLeft int
	// hasRequest says that the request which read the error has been seen.
	hasRequest bool
}

// addFailures takes a result as a possible mend of the agent's latest failures, and then notes its own.
func (d *Detector) addFailures(a *agent, c *call, e *contracts.Event) {
	problems := diagnosis.Of(c.Call, e.Status, e.Text)
	for _, f := range a.failures {
		if f.callsLeft > 0 && c.order > f.order {
			f.tryMend(c, e.Status == contracts.StatusOK && len(problems) == 0)
		}
	}
	d.closeFailures(a, maxWaiting)
	for _, p := range problems {
		if p.Class == diagnosis.MissingFile || path.IsAbs(p.Name) {
			p.Name = d.relative(p.Name)
		}
		o := newOccurrence(Topic{query.InsightFailure, p.Key, p.Name}, e)
		o.class, o.line, o.template = p.Class, p.Line, p.Template
		o.cite(c.cited("call"))
		o.cite(evidenceOf(e, "error", p.Line))
		if p.Template != "" {
			o.Rank = 1
		}
		a.failures = append(a.failures, &failure{occurrence: o, call: c, order: e.Order, callsLeft: mendWindow})
	}
}

func (f *failure) tryMend(next *call, worked bool) {
	f.callsLeft--
	if worked {
		f.mend = mendOf(f, next)
	}
	if f.mend.How != "" {
		f.cite(next.cited("then"))
		f.Mended = f.mend.Change
		f.Rank++
	}
	// After an edit, a command may work for that reason alone.
	if f.mend.How != "" || next.Action == contracts.ActionEdit {
		f.callsLeft = 0
	}
}

// closeFailures counts the failures that wait for nothing more, and as many of the oldest as leaves at most keep.
func (d *Detector) closeFailures(a *agent, keep int) {
	excess := len(a.failures) - keep
	a.failures = slices.DeleteFunc(a.failures, func(f *failure) bool {
		excess--
		isDone := excess >= 0 || f.callsLeft == 0 && f.hasRequest
		if isDone {
			d.count(f.occurrence)
		}
		return isDone
	})
}

// priceFailures divides a request's cost among the failures that it was the first to read.
func priceFailures(a *agent, cost prices.Estimate) {
	var unpriced []*failure
	for _, f := range a.failures {
		if !f.hasRequest {
			unpriced = append(unpriced, f)
		}
	}
	for _, f := range unpriced {
		f.hasRequest = true
		f.setCost(cost.USD/float64(len(unpriced)), cost)
	}
}
