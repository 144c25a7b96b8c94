package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// Insights writes a ranked list. more says that the list was cut.
func (p *Printer) Insights(all []*query.Insight, more bool) {
	for i, insight := range all {
		p.BriefInsight(fmt.Sprintf("%2d. ", i+1), insight)
	}
	p.note(0, "In an example, » means \"and then\". Comparable attempts are those of the harnesses and repositories where it has happened. "+
		"Costs are estimates at list prices, and not what a change would save. "+atLeast, text.Faint)
	p.Say("One with more examples: %s   An example in its attempt: %s", p.Command("insights ID"), p.Command("show ID"))
	if slices.ContainsFunc(all, isInstruction) {
		p.Say("How to test its advice in a study: %s", p.Command("insights ID"))
	}
	if more {
		p.Say("There are more: add %s.", p.bold(fmt.Sprint("--limit ", 2*len(all))))
	}
}

// BriefInsight writes an entry of a list, after its number or bullet, with a line for each example.
func (p *Printer) BriefInsight(lead string, insight *query.Insight) {
	const indent = 4
	p.insightHeading(lead, insight)
	p.insightBody(indent, insight)
	for i, example := range insight.Examples {
		id := idPrefix(insight.Citations[i], shortEventID)
		p.Say("%*s%s %s", indent, "", p.faint(id), briefExample(example, insight.Title, p.Width-indent-len(id)-1))
	}
	p.Say("%*s%s %s\n", indent, "", p.faint("To see whether it has stopped:"), p.checkCommand(insight))
}

// Insight writes one insight in full.
func (p *Printer) Insight(insight *query.Insight) {
	const indent = 2
	p.insightHeading("", insight)
	if insight.Attempts == 0 {
		p.note(indent, insight.Trend)
		return
	}
	p.insightBody(indent, insight)
	p.note(indent, "What counts: "+insight.Definition, text.Faint)
	for _, example := range insight.Examples {
		p.Say("\n%*s%s", indent, "", p.faint(fmt.Sprintf("attempt %s, %s", idPrefix(example.Attempt, shortID), formatTime(example.Time, minuteLayout))))
		p.excerpts(example.Evidence)
	}
	p.Say("\nTo see whether it has stopped: %s", p.checkCommand(insight))
	p.adviceAsStudy(insight)
}

func (p *Printer) checkCommand(insight *query.Insight) string {
	return p.Command("%s", strings.TrimPrefix(Line(insight.Check), "ebo "))
}

func (p *Printer) insightHeading(number string, insight *query.Insight) {
	for line := range strings.Lines(text.WrapSoft(Line(insight.Title), max(p.Width-len(number), 20))) {
		p.Say("%s%s", number, p.bold(strings.TrimRight(line, " \n")))
		number = strings.Repeat(" ", len(number))
	}
}

// insightBody writes the figures, the advice and the notes.
func (p *Printer) insightBody(indent int, insight *query.Insight) {
	figures := Count(insight.Occurrences, "time") + " in " + Count(insight.Attempts, "attempt")
	if insight.CostUSD != nil {
		figures += ", costing " + formatExact(contracts.Observation{Value: insight.CostUSD, Lacking: insight.CostLacking}, "USD")
	}
	if insight.Last != 0 {
		figures += ", last on " + formatTime(insight.Last, "2006-01-02")
	}
	p.note(indent, figures+". "+insight.Trend)
	if insight.Advice != "" {
		p.note(indent, "→ "+insight.Advice, text.FgGreen)
	}
	p.note(indent, strings.Join(insight.Notes, " "), text.Faint)
}

// briefExample puts an example's evidence on one line, without an error that the title quotes. Each piece gets an equal share of
// the width that the earlier ones have left.
func briefExample(example query.InsightExample, title string, width int) string {
	pieces := slices.DeleteFunc(slices.Clone(example.Evidence), func(e contracts.Evidence) bool {
		return e.Role == "error" && len(example.Evidence) > 1 && strings.Contains(title, e.Excerpt)
	})
	const separator = " » "
	var line []string
	for i, evidence := range pieces {
		piece := truncate(evidence.Excerpt, width/(len(pieces)-i))
		width -= text.StringWidthWithoutEscSequences(piece + separator)
		line = append(line, piece)
	}
	return strings.Join(line, separator)
}
