package render

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
)

// Attempts writes a table of attempts.
func (p *Printer) Attempts(rows []*contracts.Attempt) {
	g := grid{headers: []string{"attempt", "started", "harness", "project", "state", ">calls", ">failed", ">est. cost", ">findings", "title"}}
	gaps := false
	for _, row := range rows {
		state, project := string(row.State), unknown
		if row.Qualification != contracts.Qualified {
			state, gaps = state+"*", true
		}
		if row.Project != nil {
			project = fit(path.Base(*row.Project), 18)
		}
		o := row.Observations
		g.add(short(row.ID, shortID), when(row.Started, minutes), fit(row.Harness, 16), project, Line(state), amount(o[contracts.ToolCalls], ""),
			amount(o[contracts.ToolFailures], ""), amount(o[contracts.EstimatedCost], "USD"), adverse(row), cmp.Or(row.Title, orEmpty(row.Task)))
	}
	p.fill(&g)
	p.table(&g)
	p.Say("\n%s. One in full: %s", Count(len(rows), "attempt"), p.Command("show %s", short(rows[len(rows)-1].ID, shortID)))
	if gaps {
		p.Say("%s", p.faint("* The record has gaps, which show names."))
	}
}

func orEmpty(value *string) string { return *cmp.Or(value, new(string)) }

// adverse counts the rules that hold something against an attempt.
func adverse(row *contracts.Attempt) string {
	var total contracts.Observation
	for _, rule := range projectors.Rules() {
		switch flagged := row.Findings[rule.ID]; {
		case rule.Assessment != contracts.Adverse:
		case flagged == nil:
			total = total.Plus(contracts.Unknown(""), false)
		case *flagged:
			total = total.Plus(contracts.Exactly(1), false)
		default:
			total = total.Plus(contracts.Exactly(0), false)
		}
	}
	return amount(total, "")
}

// Sources writes a table of sources.
func (p *Printer) Sources(rows []contracts.Source) {
	g := grid{headers: []string{"source", "harness", ">generation", ">size", ">mapped", ">unmapped", ">malformed", "path"}}
	for _, s := range rows {
		name := Line(cmp.Or(s.Path, s.Subject))
		for _, mark := range []struct {
			applies bool
			text    string
		}{{s.Torn, "its last record is torn"}, {s.Unchained, "unchained"}, {s.Broken != "", Line(s.Broken)}} {
			if mark.applies {
				name += " (" + mark.text + ")"
			}
		}
		g.add(short(s.ID, shortID), fit(s.Harness, 16), fmt.Sprint(s.Generation), Size(s.Bytes),
			fmt.Sprint(s.Records.Mapped), fmt.Sprint(s.Records.Unmapped), fmt.Sprint(s.Records.Malformed), name)
	}
	p.table(&g)
}

// Problem says where a source has a malformed record, or unmapped ones, and what became of them.
func Problem(path string, problem contracts.Problem) string {
	where := fmt.Sprintf("%s:%d: ", Line(path), problem.Line)
	if problem.Cause != "" {
		return where + Line(problem.Cause) + "; kept as malformed"
	}
	return fmt.Sprintf("%sunknown type %q (%s); kept as unmapped", where, problem.Type, Count(problem.Count, "record"))
}

func pairs(labels map[string]string) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, key+"="+labels[key])
	}
	return strings.Join(all, ", ")
}
