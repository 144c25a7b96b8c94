package insights

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
)

const failureCost = " The cost is that of the request that followed each, which read the error."

func failureWording(g *group) wording {
	w := wording{
		title:      failureTitle(g),
		definition: "A call whose output has this error, whatever its paths, numbers, ids and names, also where a pipe hid the exit code." + failureCost,
	}
	switch {
	case g.class == diagnosis.LintRule:
		w.definition = "A command whose output reports this lint rule." + failureCost
	case g.topic.Name != "" && g.class != diagnosis.SystemError:
		w.definition = "A call whose output has this error about " + code(g.topic.Name) + ", also where a pipe hid the exit code." + failureCost
	case g.class != diagnosis.SystemError && len(g.names) > 1:
		w.notes = append(w.notes, g.namesNote("Most often about: ", byCount))
	}
	if len(g.listedParts) > 0 {
		var ids []string
		for _, part := range g.listedParts[:min(len(g.listedParts), 5)] {
			ids = append(ids, idOf(part.topic)[:query.ShortInsightID])
		}
		w.notes = append(w.notes, "It includes narrower insights, such as "+strings.Join(ids, ", ")+".")
	}
	if mend := g.recurringMend(); mend != nil {
		g.quoted = append(g.quoted, mend.source)
		w.advice = adviceOf(mend.mend)
		w.notes = append(w.notes, fmt.Sprintf("The advice is what worked next in %d of the %s.", mend.attempts, count(len(g.members), "attempt")))
	} else if g.class == diagnosis.LintRule && g.topic.Name != "" {
		w.advice = lintAdvice(g)
	}
	return w
}

func lintAdvice(g *group) string {
	if line := g.lines.commonest()[0]; line.value != "" && 2*line.attempts > len(g.members) {
		return "The same place is reported again and again. Fix it or silence it, so that agents stop reading about it."
	}
	return "Say in AGENTS.md what the rule " + code(g.topic.Name) + " asks for, so that agents follow it from the start; or turn it off, if you do not want it."
}

// failureTitle quotes the error: as it was printed if that never differs, and else with "…" for what does.
func failureTitle(g *group) string {
	text := g.topic.Key
	isMixed := g.topic.Name == "" && g.class.NamesCause() && len(g.templates) > 1
	if len(g.templates) > 0 && !isMixed {
		text = g.quote(g.templates.commonest()[0])
	}
	name := g.topic.Name
	switch {
	case g.class == diagnosis.LintRule && len(g.templates) == 0:
		return "Lint rule " + code(name)
	case g.class == diagnosis.LintRule && 2*g.templates.commonest()[0].attempts <= len(g.members):
		return "Lint rule " + code(name) + `, as in "` + text + `"`
	case g.class == diagnosis.LintRule:
		return "Lint rule " + code(name) + `: "` + text + `"`
	case len(g.lines) == 1 && g.lines[0].value != "":
		text = g.quote(g.lines[0])
	case g.class != diagnosis.SystemError && name != "" && strings.Count(text, "…") == 1 && !strings.Contains(text, name):
		text = strings.Replace(text, "…", name, 1)
	}
	if name == "" || g.class == diagnosis.SystemError || strings.Contains(text, name) {
		return `"` + text + `"`
	}
	return `"` + text + `" for ` + code(name)
}

// recurringMend returns the commonest mend, if several attempts and at least a quarter of the group's found it. An error may have
// more than one cause, so a smaller share will do if that is many attempts.
func (g *group) recurringMend() *variant[insights.Change] {
	const manyAttempts = 5
	mends := g.mends.commonest()
	// What mended the error for one name says nothing of the others.
	if g.topic.Name == "" && g.class == diagnosis.MissingFile {
		mends = nil
	}
	i := slices.IndexFunc(mends, func(v *variant[insights.Change]) bool {
		return v.attempts >= manyAttempts || v.attempts >= 2 && 4*v.attempts >= len(g.members)
	})
	if i < 0 {
		return nil
	}
	return mends[i]
}

func adviceOf(m insights.Mend) string {
	var line string
	switch m.How {
	case insights.WithPermission:
		return "The same command worked once it had permission. If it is safe, allow what it needs in the harness's permission or sandbox settings."
	case insights.ReadFirst:
		line = "Read a file with the read tool before you edit or overwrite it."
	case insights.ReadAgain:
		line = "Read a file again just before you edit it, above all after a formatter, another edit or a break in the session."
	case insights.OtherFile:
		line = fmt.Sprintf("There is no %s; the file is %s.", code(m.Failed), code(m.Worked))
	case insights.Quoted:
		line = fmt.Sprintf("Quote arguments that have special characters: %s, not %s.", code(m.Worked), code(m.Failed))
	case insights.OtherCommand:
		line = fmt.Sprintf("Run %s, not %s.", code(m.Worked), code(m.Failed))
	}
	return `For AGENTS.md: "` + line + `"`
}
