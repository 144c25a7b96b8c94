package study

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// Ledger accounts for what a revision's harnesses asked of their models, at list prices.
type Ledger struct {
	Lines []Line `json:"lines"`
	// NoSpend is true if no line is spent or unmeasured, false if one is spent, and otherwise null.
	NoSpend   *bool  `json:"noSpend"`
	Statement string `json:"statement"`
}

// Line is one condition's part of a ledger.
type Line struct {
	Condition string `json:"condition"`
	// Status is the first of the four that any of its attempts has.
	Status Spend `json:"status"`
	// Attempts counts them by status. A run that was skipped counts as not applicable.
	Attempts map[Spend]int `json:"attempts"`
	// Cost is null unless something was measured.
	Cost contracts.Observation `json:"estimatedCostUsd"`
}

// Spend says what is known of a cost.
type Spend string

// The statuses.
const (
	// Spent is an estimate above zero.
	Spent Spend = "spent"
	// Unmeasured says that a harness ran, and its records do not show all that it cost.
	Unmeasured Spend = "unmeasured"
	// Zero says that every request was priced, and all came to nothing.
	Zero Spend = "zero"
	// NotApplicable says that no harness was started.
	NotApplicable Spend = "not-applicable"
)

func (l *Line) add(r *Result) {
	if l.Attempts == nil {
		l.Attempts = map[Spend]int{}
	}
	switch {
	case r.Launch == nil:
		l.Attempts[NotApplicable]++
		return
	case r.Cost.Value != nil && *r.Cost.Value > 0:
		l.Attempts[Spent]++
	case r.Cost.Value == nil || r.Cost.Lacking > 0:
		l.Attempts[Unmeasured]++
	default:
		l.Attempts[Zero]++
	}
	l.Cost = l.Cost.Plus(r.Cost, false)
}

// newLedger derives each line's status, and the statement, from the attempts that were entered.
func newLedger(lines []Line) Ledger {
	var total contracts.Observation
	attempts := map[Spend]int{}
	for i := range lines {
		line := &lines[i]
		line.Status = NotApplicable
		total = total.Plus(line.Cost, false)
		for _, status := range []Spend{Zero, Unmeasured, Spent} {
			attempts[status] += line.Attempts[status]
			if line.Attempts[status] > 0 {
				line.Status = status
			}
		}
	}
	ledger := Ledger{Lines: lines}
	ran := attempts[Spent] + attempts[Unmeasured] + attempts[Zero]
	switch {
	case attempts[Spent] > 0 && total.Lacking > 0:
		ledger.NoSpend = new(false)
		ledger.Statement = fmt.Sprintf("Estimated model spend is at least $%.4f: part of it is unmeasured.", *total.Value)
	case attempts[Spent] > 0:
		ledger.NoSpend = new(false)
		ledger.Statement = fmt.Sprintf("Estimated model spend is $%.4f, at list prices.", *total.Value)
	case attempts[Unmeasured] > 0:
		ledger.Statement = fmt.Sprintf("Model spend is unknown: it is unmeasured for %d of the %d attempts that ran.", attempts[Unmeasured], ran)
	case ran > 0:
		ledger.NoSpend = new(true)
		ledger.Statement = "No model spend: every attempt that ran was measured at zero."
	default:
		ledger.NoSpend = new(true)
		ledger.Statement = "No model spend: no harness was started."
	}
	return ledger
}
