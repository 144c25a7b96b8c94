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

// ListedObservations are those that an [AttemptList] reads.
var ListedObservations = []string{contracts.ToolCalls, contracts.ToolFailures, contracts.EstimatedCost}

// AttemptList is a table of attempts. It keeps only the text of each row.
type AttemptList struct {
	*Printer
	grid   grid
	count  int
	lastID string
}

// Add adds a row.
func (l *AttemptList) Add(row *contracts.Attempt) {
	o := row.Observations
	l.grid.add(idPrefix(row.ID, shortID), formatTime(row.Started, minuteLayout), truncate(row.Harness, 16), repositoryOf(row),
		formatAmount(o[contracts.ToolCalls], ""), formatAmount(o[contracts.ToolFailures], ""), formatAmount(o[contracts.EstimatedCost], "USD"),
		adverseMark(row), unusualState(row), cmp.Or(row.Title, contracts.OrEmpty(row.Task)))
	l.count++
	l.lastID = row.ID
}

// Finish writes the table, if it has any row. Total is how many attempts there are without a limit.
func (l *AttemptList) Finish(total int) {
	if l.count == 0 {
		return
	}
	p, g := l.Printer, l.grid
	g.headers = []string{"attempt", "started", "harness", "repository", ">calls", ">failed", ">est. cost", "findings", "state", "title"}
	g.dropIfEmpty("findings", "state")
	p.truncateLastColumn(&g)
	p.table(&g)
	listed := Count(l.count, "attempt")
	if total > l.count {
		listed = fmt.Sprintf("The first %d of %s", l.count, Count(total, "attempt"))
	}
	p.Say("\n%s. To read one: %s", listed, p.Command("show %s", idPrefix(l.lastID, shortID)))
	if g.hasLowerBound() {
		p.Say("%s", p.faint(atLeast+" The records lack a part, and show says which."))
	}
}

// unusualState says what went wrong with an attempt's run or with its record. It is empty if nothing is known to have.
func unusualState(row *contracts.Attempt) string {
	var state, record string
	if row.State != contracts.StateCompleted {
		state = stateInWords(row)
	}
	if row.Qualification == contracts.Incomplete || row.Qualification == contracts.Unqualified {
		record = "record " + qualificationInWords(row.Qualification)
	}
	if verdictInWords(row) == missedGoal {
		state = joinGiven(", ", state, missedGoal)
	}
	if row.VerifierError {
		state = joinGiven(", ", state, "verifier error")
	}
	return joinGiven(", ", state, record)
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

// adverseMark says whether any rule has an adverse finding about an attempt. It is empty if none has.
func adverseMark(row *contracts.Attempt) (mark string) {
	for _, rule := range projectors.Rules() {
		switch flagged := row.Findings[rule.ID]; {
		case rule.Assessment != contracts.Adverse:
		case flagged == nil:
			mark = unknown
		case *flagged:
			return string(contracts.Adverse)
		}
	}
	return mark
}

// Sources writes a table of sources.
func (p *Printer) Sources(rows []contracts.Source) {
	g := grid{headers: []string{"source", "harness", ">generation", ">size", ">records read", ">of unknown type", ">malformed", "path"}}
	for _, s := range rows {
		name := Line(cmp.Or(s.Path, s.Subject))
		if s.Torn {
			name += " (its last record is unfinished)"
		}
		if s.Unchained {
			name += " (stored without a hash)"
		}
		if s.Broken != "" {
			name += " (" + Line(s.Broken) + ")"
		}
		g.add(idPrefix(s.ID, shortID), truncate(s.Harness, 16), fmt.Sprint(s.Generation), Size(s.Bytes),
			fmt.Sprint(s.Records.Mapped), unlessZero(s.Records.Unmapped), unlessZero(s.Records.Malformed), name)
	}
	g.dropIfEmpty(">of unknown type", ">malformed")
	if !slices.ContainsFunc(rows, func(s contracts.Source) bool { return s.Generation > 1 }) {
		g.drop(">generation")
	}
	p.table(&g)
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// Problem says where a source has a malformed record, or unmapped ones, and what became of them.
func Problem(path string, problem contracts.Problem) string {
	where := fmt.Sprintf("%s:%d: ", Line(path), problem.Line)
	if problem.Cause != "" {
		return where + Line(problem.Cause) + "; kept as malformed"
	}
	return fmt.Sprintf("%sunknown type %q (%s); kept, but not read", where, problem.Type, Count(problem.Count, "record"))
}

func formatLabels(labels map[string]string) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, key+"="+labels[key])
	}
	return strings.Join(all, ", ")
}
