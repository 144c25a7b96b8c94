package render

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/gate"
)

// GateBenchmark writes the figures of all runs beside those of the runs that were not superseded.
func (p *Printer) GateBenchmark(b gate.Benchmark) {
	if b.All.Runs == 0 {
		p.Say("No run has been planned.")
		return
	}
	g := &grid{headers: []string{"", ">all runs", ">effective"}}
	row := func(name string, cell func(gate.Figures) any) {
		g.add(name, fmt.Sprint(cell(b.All)), fmt.Sprint(cell(b.Effective)))
	}
	rate := func(r gate.Rate) string { return fmt.Sprintf("%s (%d of %d)", formatPercent(r.Rate), r.Count, r.Of) }
	ms := func(value *float64) string {
		if value == nil {
			return unknown
		}
		return formatMilliseconds(int64(math.Round(*value)))
	}
	row("runs", func(f gate.Figures) any { return f.Runs })
	row("retries", func(f gate.Figures) any { return f.Retries })
	row("went stale", func(f gate.Figures) any { return f.Stale })
	row("approved by a person", func(f gate.Figures) any { return f.Approved })
	row("completed", func(f gate.Figures) any { return f.Completed })
	row("verifications passed", func(f gate.Figures) any { return rate(f.Verifications) })
	row("checks passed", func(f gate.Figures) any { return rate(f.Checks) })
	row("outcomes shown", func(f gate.Figures) any { return rate(f.Outcomes) })
	row("checks with evidence", func(f gate.Figures) any { return rate(f.Evidence) })
	row("time of the checks, median", func(f gate.Figures) any { return ms(f.MedianMs) })
	row("time of the checks, mean", func(f gate.Figures) any { return ms(f.MeanMs) })
	p.table(g)
	p.Say("\nEffective runs are those that no retry has superseded. Rates and times are over the runs whose checks ended.")
}

// GateSessions lists guarded sessions.
func (p *Printer) GateSessions(all []guarded.Session) {
	g := &grid{headers: []string{"session", "opened", "agent", "ended", ">calls", ">blocked", ">pending", "name"}}
	for _, s := range all {
		g.add(idPrefix(s.ID, shortID), formatTime(s.Opened, minuteLayout), truncate(s.Agent.ID, 24), truncate(cmp.Or(s.Ending, "-"), 12),
			fmt.Sprint(s.Calls), fmt.Sprint(s.Blocked), fmt.Sprint(len(s.Pending)), Line(s.Name))
	}
	p.truncateLastColumn(g)
	p.table(g)
}

// GateActions lists tool calls, and says how to answer those that wait.
func (p *Printer) GateActions(all []guarded.Action) {
	g := &grid{headers: []string{"action", "session", "requested", "tool", "arguments", "state", "rule"}}
	for _, a := range all {
		state := string(a.State)
		if a.Result != nil && a.Result.Failure != "" {
			state += ": " + a.Result.Failure
		}
		g.add(idPrefix(a.ID, shortID), idPrefix(a.Session, shortID), formatTime(a.Requested, minuteLayout), truncate(a.Tool, 30),
			idPrefix(a.ArgumentsHash, 8), truncate(state, 30), Line(a.Rule+": "+a.Reason))
	}
	p.truncateLastColumn(g)
	p.table(g)
	for _, a := range all {
		if a.Next() != "" {
			p.Say("%s", Line(fmt.Sprintf("For %s, %s.", a.Tool, a.Next())))
		}
	}
}
