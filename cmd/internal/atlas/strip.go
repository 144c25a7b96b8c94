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

// maxAgentLanes is the number of lanes for subagents. If more work at the same time, they share the last lane.
const maxAgentLanes = 5

// strip is the chart of an attempt's steps, with one lane for each kind of step. Horizontal positions and lengths are in
// bins, of which the chart has Bins.
type strip struct {
	Attempt string
	Bins    float64
	Lanes   []lane
	Agents  [][]bar
	// Context is the SVG path of the context's size over time, scaled so that Peak has the height 100.
	Context     string
	Peak        contracts.Observation
	Compactions []mark
	Ticks       []tick
}

type lane struct {
	Name, Class string
	Marks       []mark
}

type mark struct {
	query.Mark
	At float64
	// Weight is from 1 to 3, and rises with the number of steps that the mark covers.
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

// agents returns the subagents with a number added to each name, because many may be of the same type.
func (r *attemptTimeline) agents() []query.Subagent {
	all := slices.Clone(r.Timeline.Shape.Agents)
	for i := range all {
		all[i].Name = cmp.Or(all[i].Name, "subagent")
		if len(all) > 1 {
			all[i].Name += fmt.Sprint(" ", i+1)
		}
	}
	return all
}

// Strip returns the chart, or nil for an attempt without steps.
func (r *attemptTimeline) Strip() *strip {
	t := r.Timeline
	if t.Shape.Bins == 0 {
		return nil
	}
	s := &strip{Attempt: r.ID, Bins: float64(t.Shape.Bins)}
	steps := float64(t.Counts[query.ShowConversation])
	marks := func(lanes ...string) (all []mark) {
		for _, m := range t.Shape.Marks {
			if slices.Contains(lanes, m.Lane) {
				weight := int(math.Ceil(3 * float64(m.Count) / math.Floor(steps/s.Bins)))
				all = append(all, mark{m, float64(m.Bin), min(weight, 3)})
			}
		}
		return all
	}
	callsRecorded := !r.IsLane() && t.Counts[query.ShowCalls] > 0 && r.Capabilities.Shows(contracts.ShowsArguments) && r.Capabilities.Shows(contracts.ShowsOutput)
	other := "Other tools"
	if r.IsLane() {
		other = "Actions"
	}
	for _, l := range []lane{
		{"Prompts", "prompts", marks("prompt")}, {"Reads", "reads", marks("read")}, {"Edits", "edits", marks("edit")},
		{"Shell", "shell", marks("shell")}, {other, "shell", marks("other")},
		{"Checks passed", "passes", marks("passed")}, {"Checks failed", "fails", marks("failed")}, {"Checks unclear", "unclear", marks("undecided")},
		{"Errors", "errors", marks("error")}, {"Cited", "citations", marks("cited")},
	} {
		// An empty lane shows that nothing was edited or checked, provided that the sources would have recorded it.
		if len(l.Marks) > 0 || callsRecorded && slices.Contains([]string{"reads", "edits", "passes", "fails", "errors"}, l.Class) {
			s.Lanes = append(s.Lanes, l)
		}
	}
	for _, agent := range r.agents() {
		row := slices.IndexFunc(s.Agents, func(bars []bar) bool { return bars[len(bars)-1].Span[1] < agent.Span[0] })
		if row < 0 {
			if len(s.Agents) < maxAgentLanes {
				s.Agents = append(s.Agents, nil)
			}
			row = len(s.Agents) - 1
		}
		s.Agents[row] = append(s.Agents[row], bar{agent, float64(agent.Span[0]), float64(agent.Span[1] - agent.Span[0] + 1)})
	}
	s.Compactions = marks("compaction")
	s.drawContext(t.Shape.Context)
	interval := max(page.TickStep(steps, 6), 1)
	for n := interval; n <= steps*0.97; n += interval {
		s.Ticks = append(s.Ticks, tick{(n - 0.5) / steps, fmt.Sprint(n)})
	}
	return s
}

// drawContext draws the context's size as a step line: each size holds until the next request.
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
	s.Context = fmt.Sprintf("%sH%dV100", &path, len(sizes))
	s.Peak = contracts.Exactly(float64(peak))
}
