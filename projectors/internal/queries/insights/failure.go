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
	case g.topic.Class == diagnosis.LintRule:
		w.definition = "A command whose output reports this lint rule." + failureCost
	case g.topic.Name != "" && g.topic.Class != diagnosis.SystemError:
		w.definition = "A call whose output has this error about " + code(g.topic.Name) + ", also where a pipe hid the exit code." + failureCost
	case g.topic.Class != diagnosis.SystemError && len(g.names) > 1 && g.names.commonest()[0].sessions > 1:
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
		w.notes = append(w.notes, fmt.Sprintf("The advice is what worked next in %s.", count(mend.sessions, "session")))
	} else if g.topic.Class == diagnosis.LintRule {
		w.advice = "State what the rule " + code(g.topic.Name) + " asks for in AGENTS.md, so that agents meet it at once; or turn it off, if you do not want it."
	}
	return w
}

// failureTitle quotes the error: as it was printed if that never differs, and else with "…" for what does.
func failureTitle(g *group) string {
	text := g.topic.Key
	isMixed := g.topic.Name == "" && g.topic.Class != diagnosis.Other && len(g.templates) > 1
	if len(g.templates) > 0 && !isMixed {
		text = g.quote(g.templates.commonest()[0])
	}
	name := g.topic.Name
	switch {
	case g.topic.Class == diagnosis.LintRule && len(g.templates) == 0:
		return "Lint rule " + code(name)
	case g.topic.Class == diagnosis.LintRule && 2*g.templates.commonest()[0].sessions <= len(g.members):
		return "Lint rule " + code(name) + `, as in "` + text + `"`
	case g.topic.Class == diagnosis.LintRule:
		return "Lint rule " + code(name) + `: "` + text + `"`
	case len(g.lines) == 1 && g.lines[0].value != "":
		text = g.quote(g.lines[0])
	case isMixed:
		return fmt.Sprintf(`"%s", in such words as "%s"`, text, g.quote(g.templates.commonest()[0]))
	}
	if name == "" || g.topic.Class == diagnosis.SystemError || strings.Contains(text, name) {
		return `"` + text + `"`
	}
	return `"` + text + `" for ` + code(name)
}

// recurringMend returns the commonest mend, if several sessions and at least a fifth of the group's found it.
func (g *group) recurringMend() *variant[insights.Change] {
	mends := g.mends.commonest()
	// What mended the error for one name says nothing of the others.
	if g.topic.Name == "" && g.topic.Class == diagnosis.MissingFile {
		mends = nil
	}
	i := slices.IndexFunc(mends, func(v *variant[insights.Change]) bool { return v.sessions >= 2 && 5*v.sessions >= len(g.members) })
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
		line = "Read a file just before you edit it, and again after anything else has changed it."
	case insights.OtherFile:
		line = fmt.Sprintf("There is no %s; the file is %s.", code(m.Failed), code(m.Worked))
	case insights.Quoted:
		line = fmt.Sprintf("Quote arguments that have special characters: %s, not %s.", code(m.Worked), code(m.Failed))
	case insights.OtherCommand:
		line = fmt.Sprintf("Run %s, not %s.", code(m.Worked), code(m.Failed))
	}
	return `For AGENTS.md: "` + line + `"`
}
