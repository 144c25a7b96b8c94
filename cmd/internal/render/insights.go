package render

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// Insights writes a ranked list, with two examples of each. more says that the list was cut.
func (p *Printer) Insights(all []*query.Insight, more bool) {
	for i, insight := range all {
		p.BriefInsight(fmt.Sprintf("%2d. ", i+1), insight)
	}
	p.Say("Costs are estimates at list prices, and not savings.")
	p.Say("%s gives one with its definition and more examples; %s gives a cited record.", p.Command("insights ID"), p.Command("native EVENT"))
	if more {
		p.Say("There are more: add %s.", p.bold(fmt.Sprint("--limit ", 2*len(all))))
	}
}

// BriefInsight writes an entry of a list, after its number or bullet.
func (p *Printer) BriefInsight(lead string, insight *query.Insight) {
	const indent, examples = 4, 2
	p.insightHeading(lead, insight)
	p.insightBody(indent, insight)
	for _, example := range insight.Examples[:min(len(insight.Examples), examples)] {
		p.briefExample(indent, example)
	}
	p.Say("%*s%s %s\n", indent, "", p.faint("Stopped?"), p.checkCommand(insight))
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
	p.Say("\nWhether it has stopped: %s", p.checkCommand(insight))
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

// insightBody writes the figures, the notes and the advice.
func (p *Printer) insightBody(indent int, insight *query.Insight) {
	figures := Count(insight.Occurrences, "time") + " in " + Count(insight.Attempts, "session")
	if insight.CostUSD != nil {
		figures += ", " + formatExact(contracts.Observation{Value: insight.CostUSD, Lacking: insight.CostLacking}, "USD")
	}
	if insight.Last != 0 {
		figures += ", last on " + formatTime(insight.Last, "2006-01-02")
	}
	p.note(indent, figures+". "+insight.Trend)
	p.note(indent, strings.Join(insight.Notes, " "), text.Faint)
	if insight.Advice != "" {
		p.note(indent, "→ "+insight.Advice, text.FgGreen)
	}
}

// briefExample writes each piece of an example's evidence on one line.
func (p *Printer) briefExample(indent int, example query.InsightExample) {
	const roleWidth = 9
	for i, evidence := range example.Evidence {
		mark := " "
		if i == 0 {
			mark = "·"
		}
		lead := fmt.Sprintf("%s %s %-*s", mark, idPrefix(evidence.Event, shortEventID), roleWidth, Line(evidence.Role))
		p.Say("%*s%s %s", indent, "", p.faint(lead), truncate(evidence.Excerpt, p.Width-indent-shortEventID-roleWidth-4))
	}
}
