package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
)

// Attempts writes a table of attempts, which are the first of total.
func (p *Printer) Attempts(rows []*contracts.Attempt, total int) {
	g := grid{headers: []string{"attempt", "started", "harness", "repository", "state", ">calls", ">failed", ">est. cost", ">findings", "title"}}
	gaps := false
	for _, row := range rows {
		state := string(row.State)
		if row.Qualification != contracts.Qualified {
			state += "*"
			gaps = true
		}
		o := row.Observations
		g.add(idPrefix(row.ID, shortID), formatTime(row.Started, minuteLayout), truncate(row.Harness, 16), repositoryOf(row), Line(state),
			formatAmount(o[contracts.ToolCalls], ""), formatAmount(o[contracts.ToolFailures], ""), formatAmount(o[contracts.EstimatedCost], "USD"),
			adverseCount(row), cmp.Or(row.Title, orEmpty(row.Task)))
	}
	p.truncateLastColumn(&g)
	p.table(&g)
	listed := Count(len(rows), "attempt")
	if total > len(rows) {
		listed = fmt.Sprintf("The first %d of %s", len(rows), Count(total, "attempt"))
	}
	p.Say("\n%s. One in full: %s", listed, p.Command("show %s", idPrefix(rows[len(rows)-1].ID, shortID)))
	if gaps {
		p.Say("%s", p.faint("* The record has gaps, which show names."))
	}
}

// repositoryOf names an attempt's repository in a few characters, or its project if it has none. Of a folder it gives the
// last two components.
func repositoryOf(row *contracts.Attempt) string {
	name := orUnknown(cmp.Or(row.Repository, row.Project))
	if suffixes := pathSuffixes(name); len(suffixes) > 3 {
		name = "…/" + suffixes[1]
	}
	return truncate(name, 28)
}

func orEmpty(value *string) string { return *cmp.Or(value, new(string)) }

// adverseCount counts the rules that have an adverse finding about an attempt.
func adverseCount(row *contracts.Attempt) string {
	var total contracts.Observation
	for _, rule := range projectors.Rules() {
		if rule.Assessment != contracts.Adverse {
			continue
		}
		switch flagged := row.Findings[rule.ID]; {
		case flagged == nil:
			total = total.Plus(contracts.Unknown(""), false)
		case *flagged:
			total = total.Plus(contracts.Exactly(1), false)
		default:
			total = total.Plus(contracts.Exactly(0), false)
		}
	}
	return formatAmount(total, "")
}

// Sources writes a table of sources.
func (p *Printer) Sources(rows []contracts.Source) {
	g := grid{headers: []string{"source", "harness", ">generation", ">size", ">mapped", ">unmapped", ">malformed", "path"}}
	for _, s := range rows {
		name := Line(cmp.Or(s.Path, s.Subject))
		if s.Torn {
			name += " (its last record is torn)"
		}
		if s.Unchained {
			name += " (unchained)"
		}
		if s.Broken != "" {
			name += " (" + Line(s.Broken) + ")"
		}
		g.add(idPrefix(s.ID, shortID), truncate(s.Harness, 16), fmt.Sprint(s.Generation), Size(s.Bytes),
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

func formatLabels(labels map[string]string) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, key+"="+labels[key])
	}
	return strings.Join(all, ", ")
}
