package atlas

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// agentRows is how many lanes subagents get. Any more that work at once share the last.
const agentRows = 5

// strip is the drawing of an attempt's shape. Its lengths are out of Bins.
type strip struct {
	Attempt string
	Bins    float64
	Lanes   []lane
	Agents  [][]bar
	// Context is the outline of the context's size, with the height 100 for Peak.
	Context     string
	Peak        contracts.Observation
	Compactions []mark
	// Shown is where the page lies, unless it has all the steps.
	Shown *bar
	Ticks []tick
}

type lane struct {
	Name, Class string
	Marks       []mark
}

type mark struct {
	query.Mark
	At float64
	// Weight is from 1 to 3, by how many steps it stands for.
	Weight int
}

type bar struct {
	query.Subagent
	From, Length float64
}

type tick struct {
	At    float64
	Label string
}

func barOf(agent query.Subagent) bar {
	return bar{agent, float64(agent.Span[0]), float64(agent.Span[1] - agent.Span[0] + 1)}
}

// agents numbers the subagents, many of which may be of one type.
func (r *reading) agents() []query.Subagent {
	all := slices.Clone(r.Timeline.Shape.Agents)
	for i := range all {
		if all[i].Name = cmp.Or(all[i].Name, "subagent"); len(all) > 1 {
			all[i].Name += fmt.Sprint(" ", i+1)
		}
	}
	return all
}

// Strip gives the drawing, or nil for an attempt without steps.
func (r *reading) Strip() *strip {
	t := r.Timeline
	if t.Shape.Bins == 0 {
		return nil
	}
	s, steps := &strip{Attempt: r.ID, Bins: float64(t.Shape.Bins)}, float64(t.Counts[query.ShowConversation])
	marks := func(lanes ...string) (all []mark) {
		for _, m := range t.Shape.Marks {
			if slices.Contains(lanes, m.Lane) {
				all = append(all, mark{m, float64(m.Bin), min(int(math.Ceil(3*float64(m.Count)/math.Floor(steps/s.Bins))), 3)})
			}
		}
		return all
	}
	told := t.Counts[query.ShowCalls] > 0 && r.Capabilities.Shows(contracts.ShowsArguments) && r.Capabilities.Shows(contracts.ShowsOutput)
	for _, l := range []lane{
		{"Prompts", "prompts", marks("prompt")}, {"Reads", "reads", marks("read")}, {"Edits", "edits", marks("edit")},
		{"Shell", "shell", marks("shell")}, {"Other tools", "shell", marks("other")},
		{"Checks passed", "passes", marks("passed")}, {"Checks failed", "fails", marks("failed")}, {"Checks unclear", "unclear", marks("undecided")},
		{"Errors", "errors", marks("error")}, {"Cited", "citations", marks("cited")},
	} {
		// That nothing was edited or checked is worth seeing, if the sources would have shown it.
		if len(l.Marks) > 0 || told && slices.Contains([]string{"reads", "edits", "passes", "fails", "errors"}, l.Class) {
			s.Lanes = append(s.Lanes, l)
		}
	}
	for _, agent := range r.agents() {
		row := slices.IndexFunc(s.Agents, func(bars []bar) bool { return bars[len(bars)-1].Span[1] < agent.Span[0] })
		if row < 0 {
			if len(s.Agents) < agentRows {
				s.Agents = append(s.Agents, nil)
			}
			row = len(s.Agents) - 1
		}
		s.Agents[row] = append(s.Agents[row], barOf(agent))
	}
	s.Compactions = marks("compaction")
	s.drawContext(t.Shape.Context)
	if t.Show == query.ShowConversation && t.Pages > 1 && t.Agent+t.Text == "" {
		s.Shown = new(barOf(query.Subagent{Span: t.Shape.Shown}))
	}
	every := max(page.Step(steps, 6), 1)
	for n := every; n <= steps*0.97; n += every {
		s.Ticks = append(s.Ticks, tick{(n - 0.5) / steps, fmt.Sprint(n)})
	}
	return s
}

// drawContext holds each size until the next request.
func (s *strip) drawContext(sizes []contracts.Count) {
	var peak int64
	for _, size := range sizes {
		peak = max(peak, size.N)
	}
	if peak == 0 {
		return
	}
	var path strings.Builder
	for bin, size := range sizes {
		if !size.Known {
			continue
		}
		if path.Len() == 0 {
			fmt.Fprintf(&path, "M%d 100", bin)
		}
		fmt.Fprintf(&path, "H%dV%.1f", bin, 100-100*float64(size.N)/float64(peak))
	}
	s.Context, s.Peak = fmt.Sprintf("%sH%dV100", &path, len(sizes)), contracts.Exactly(float64(peak))
}
