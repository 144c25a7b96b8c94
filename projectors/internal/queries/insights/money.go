package insights

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights"
)

var moneyKinds = []string{query.InsightCacheRebuilt, query.InsightLongContext, query.InsightLargeResult}

// moneySubjects are the words by which one insight about money refers to another.
var moneySubjects = map[string]string{
	query.InsightCacheRebuilt: "rebuilding the cache", query.InsightLongContext: "long contexts", query.InsightLargeResult: "large tool results",
}

func isAboutMoney(g *group) bool { return slices.Contains(moneyKinds, g.topic.Kind) }

func (s *selection) moneyWording(g *group) (w wording) {
	switch g.topic.Kind {
	case query.InsightCacheRebuilt:
		w = wording{
			title: "The prompt cache is rebuilt after a pause",
			definition: fmt.Sprintf("A request that came %.0f minutes or more after the same agent's last, with the same model and no compaction between, "+
				"and read less than half of the earlier context from the cache. The cost is that of its uncached input and cache writes.", insights.Pause.Minutes()),
			advice: "Compact a long session before you leave it, and start a new one for a new task when you come back.",
			notes:  []string{g.namesNote("Spent after ", byCost)},
		}
	case query.InsightLongContext:
		w = wording{
			title: fmt.Sprintf("Requests carry over %dk tokens of context", insights.LongContext/1000),
			definition: fmt.Sprintf("A request whose prompt, cached or not, had over %dk tokens. The cost is that of the whole request, "+
				"part of which a shorter context would have cost too.", insights.LongContext/1000),
			advice: "Start a new session for each task, or have the harness compact earlier: each request pays for the whole context.",
		}
	case query.InsightLargeResult:
		w = wording{
			title: "Large tool results are carried through many requests",
			definition: fmt.Sprintf("A result that made the context grow by %dk tokens or more, and stayed in it for %d requests or more. "+
				"The cost is its tokens' share of those requests' prompts.", insights.LargeResult/1000, insights.ManyRequests),
			advice: `For AGENTS.md: "Search a large file and read only the lines you need. Filter long output, or send it to a file."`,
			notes:  []string{g.namesNote("Costliest: ", byCost)},
		}
	}
	if g.Priced > 0 && s.costUSD > 0 {
		share := fmt.Sprintf("That is %.0f%% of the known cost of the selected attempts.", 100*g.CostUSD/s.costUSD)
		w.notes = slices.Insert(w.notes, 0, share)
	}
	w.notes = append(w.notes, s.overlapNote(g))
	return w
}

// overlapNote says which other insights about money have some of the same dollars.
func (s *selection) overlapNote(g *group) string {
	shared := func(x *group, kind string) float64 {
		return map[string]float64{query.InsightLongContext: x.LongContextUSD, query.InsightCacheRebuilt: x.RebuiltUSD}[kind]
	}
	var overlaps []string
	for _, kind := range moneyKinds {
		usd := shared(g, kind)
		if i := slices.IndexFunc(s.groups, func(other *group) bool { return other.topic == insights.Topic{Kind: kind} }); i >= 0 {
			usd += shared(s.groups[i], g.topic.Kind)
		}
		if usd >= 0.005 {
			overlaps = append(overlaps, dollars(usd)+" for "+moneySubjects[kind])
		}
	}
	if len(overlaps) == 0 {
		return ""
	}
	return "Other insights count some of the same dollars: " + strings.Join(overlaps, ", and ") + "."
}
