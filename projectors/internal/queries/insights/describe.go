package insights

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
)

// wording is what a row says that depends on its kind.
type wording struct {
	title, definition, advice string
	notes                     []string
}

func (s *selection) describe(g *group, exampleCount int, filter contracts.Filter) *query.Insight {
	w := s.wordingOf(g)
	row := &query.Insight{
		ID: idOf(g.topic), Kind: g.topic.Kind, Title: w.title, Definition: w.definition, Advice: w.advice,
		Attempts: len(g.members), Occurrences: g.Count, First: g.first, Last: g.last, Trend: s.trendOf(g).text,
	}
	row.Check = checkCommand(row.ID, g.last, filter)
	row.Notes = slices.DeleteFunc(append(w.notes, s.whereNote(g)), func(note string) bool { return note == "" })
	if s.truncated > 0 {
		row.Notes = append(row.Notes, fmt.Sprintf("The counts may be low: %s had too many different errors to keep.", count(s.truncated, "attempt")))
	}
	if g.Priced > 0 {
		row.CostUSD, row.CostLacking = new(math.Round(g.CostUSD*1e6)/1e6), g.Count-g.Exact
	}
	for _, e := range g.bestExamples(exampleCount) {
		row.Citations = append(row.Citations, e.Event)
		row.Examples = append(row.Examples, query.InsightExample{Attempt: e.attempt, Time: e.Time, Evidence: e.Evidence})
		g.quoted = append(g.quoted, e.attempt)
	}
	return row
}

func (s *selection) wordingOf(g *group) wording {
	switch g.topic.Kind {
	case query.InsightFailure:
		return failureWording(g)
	case query.InsightPermission:
		return permissionWording(g)
	case query.InsightRefusal:
		return wording{
			title:      refusalTitles[contracts.Denier(g.topic.Key)],
			definition: "A call that was refused, and so never ran. The examples have the stated reason, or else the person's next prompt.",
			notes:      []string{g.namesNote("Refused most: ", byCount), some(g.Explained, "%d came with a reason.")},
		}
	case query.InsightInterruption:
		return wording{
			title:      "People interrupt the agent",
			definition: "A turn that a person stopped. The examples have the agent's latest call in that turn, and the person's next prompt.",
			notes:      []string{g.namesNote("The turn's latest call was most often: ", byCount), some(g.Refused, "%d came with a refused call, and count among those too.")},
		}
	}
	return s.moneyWording(g)
}

var refusalTitles = map[contracts.Denier]string{
	contracts.DeniedByPerson: "People refuse the agent's calls",
	contracts.DeniedByHook:   "Hooks block the agent's calls",
	contracts.DeniedByPolicy: "The harness's rules refuse the agent's calls",
	"":                       "The agent's calls are refused",
}

func permissionWording(g *group) wording {
	w := wording{
		title:      "Agents keep asking for permission to use " + code(g.topic.Key),
		definition: "A request for permission that the records show, grouped by the program or tool that it was for.",
		notes:      []string{some(g.Refused, "%d were refused.")},
	}
	var allowed []string
	for _, v := range g.namesBy(byCount) {
		if v.Refused == 0 && v.Count > 1 && len(allowed) < 3 {
			allowed = append(allowed, code(g.quote(v)))
		}
	}
	if len(g.names) > 1 {
		w.notes = append(w.notes, g.namesNote("Most often: ", byCount))
	}
	if len(allowed) > 0 {
		w.advice = fmt.Sprintf("No request for %s was refused. If that is safe to run unasked, allow it, or what the reasons say it needs, "+
			"in the harness's permission or sandbox settings.", strings.Join(allowed, ", "))
	}
	w.notes = append(w.notes, g.variableNote())
	return w
}

// variableNote names the variable that most of a group's requests set, if there is one.
func (g *group) variableNote() string {
	counts := map[string]int{}
	for _, v := range g.names {
		for _, word := range slices.Compact(slices.Sorted(strings.FieldsSeq(v.value))) {
			if name, isVariable := strings.CutSuffix(word, "=…"); isVariable {
				counts[name] += v.Count
				g.quoted = append(g.quoted, v.source)
			}
		}
	}
	var commonest string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > counts[commonest] {
			commonest = name
		}
	}
	if 2*counts[commonest] <= g.Count {
		return ""
	}
	return fmt.Sprintf("%d of them set %s, which may be what they need it for.", counts[commonest], code(commonest))
}

// whereNote names the repositories that have it, unless nearly all selected attempts are of its only one.
func (s *selection) whereNote(g *group) string {
	counts := map[string]int{}
	for _, member := range g.members {
		counts[s.attempts[member].place.repository]++
	}
	if len(counts) == 1 && 10*s.ofRepository[s.attempts[g.members[0]].place.repository] >= 9*len(s.attempts) {
		return ""
	}
	names := slices.SortedFunc(maps.Keys(counts), func(x, y string) int { return cmp.Or(cmp.Compare(counts[y], counts[x]), cmp.Compare(x, y)) })
	var parts []string
	for _, name := range names[:min(len(names), 3)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", cmp.Or(name, "unknown"), counts[name]))
	}
	if len(names) > len(parts) {
		parts = append(parts, "and "+count(len(names)-len(parts), "other"))
	}
	return "Attempts by repository: " + strings.Join(parts, ", ") + "."
}

// A measure returns the figure by which variants are sorted, and its text.
type measure func(*variant[string]) (float64, string)

func byCount(v *variant[string]) (float64, string) { return float64(v.Count), fmt.Sprint(v.Count) }

func byCost(v *variant[string]) (float64, string) {
	if v.Priced == 0 {
		return 0, count(v.Count, "time")
	}
	return v.CostUSD, dollars(v.CostUSD)
}

// namesBy returns a group's names, the greatest first. Of a failure's, it leaves out those that only one attempt has,
// unless they are programs.
func (g *group) namesBy(by measure) variants[string] {
	names := slices.DeleteFunc(g.names.commonest(), func(v *variant[string]) bool {
		return v.value == "" || v.attempts == 1 && g.topic.Kind == query.InsightFailure && g.class != diagnosis.MissingProgram
	})
	slices.SortStableFunc(names, func(x, y *variant[string]) int {
		first, _ := by(x)
		second, _ := by(y)
		return cmp.Compare(second, first)
	})
	return names
}

// namesNote lists the greatest few of a group's names.
func (g *group) namesNote(lead string, by measure) string {
	names := g.namesBy(by)
	var parts []string
	for _, v := range names[:min(len(names), 3)] {
		_, figure := by(v)
		parts = append(parts, fmt.Sprintf("%s (%s)", contracts.Clip(g.quote(v), maxQuoted), figure))
	}
	if len(parts) == 0 {
		return ""
	}
	return lead + strings.Join(parts, ", ") + "."
}

// quote returns a variant's text, and notes which attempt that is from.
func (g *group) quote(v *variant[string]) string {
	g.quoted = append(g.quoted, v.source)
	return v.value
}

const maxQuoted = 200

// code quotes untrusted text as Markdown code, on one line and of bounded length.
func code(text string) string {
	return "`" + contracts.Clip(strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " "), maxQuoted) + "`"
}

// some formats a count, or returns "" if it is zero.
func some(n int, format string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(format, n)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func dollars(usd float64) string { return "$" + humanize.FormatFloat("#,###.##", usd) }
