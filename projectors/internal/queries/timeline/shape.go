package timeline

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// The most stretches and subagents that a shape has.
const maxBins, maxAgents = 200, 200

// lanes is a set of sorts of step.
type lanes uint16

const (
	prompts lanes = 1 << iota
	reads
	edits
	shell
	other
	passed
	failed
	undecided
	faults
	compactions
	cited
	replies
)

// laneNames is in the order of the bits. Replies are not drawn.
var laneNames = [...]string{"prompt", "read", "edit", "shell", "other", "passed", "failed", "undecided", "error", "compaction", "cited"}

var callLanes = map[contracts.Action]lanes{
	contracts.ActionRead: reads, contracts.ActionSearch: reads, contracts.ActionEdit: edits, contracts.ActionShell: shell,
}

func lanesOf(e *contracts.Event) lanes {
	switch kind := e.Kind; {
	case kind == contracts.KindPrompt && e.Agent == "":
		return prompts
	case kind == contracts.KindPrompt || kind == contracts.KindReply:
		return replies
	case kind == contracts.KindCall:
		return cmp.Or(callLanes[e.Action], other)
	case kind == contracts.KindFileChange:
		return edits
	case kind == contracts.KindCheck && e.Status == contracts.StatusOK:
		return passed
	case kind == contracts.KindCheck && e.Status == contracts.StatusFailed:
		return failed
	case kind == contracts.KindCheck:
		return undecided
	case kind == contracts.KindCompaction:
		return compactions
	case kind == contracts.KindProviderError, kind == contracts.KindResult && e.Status.Failure(), e.State == contracts.StateFailed:
		return faults
	}
	return 0
}

func (o *outline) bin(step int) int { return step * min(len(o.steps), maxBins) / len(o.steps) }

func (o *outline) shape() query.Shape {
	shape := query.Shape{Bins: min(len(o.steps), maxBins)}
	shape.Context = make([]contracts.Count, shape.Bins)
	marks, agents := map[[2]int]int{}, map[string]int{}
	for i := range o.steps {
		s, bin := &o.steps[i], o.bin(i)
		if s.context > shape.Context[bin].N {
			shape.Context[bin] = contracts.Known(s.context)
		}
		for lane, name := range laneNames {
			if s.lanes&(1<<lane) == 0 {
				continue
			}
			at, known := marks[[2]int{lane, bin}]
			if !known {
				at, marks[[2]int{lane, bin}] = len(shape.Marks), len(shape.Marks)
				shape.Marks = append(shape.Marks, query.Mark{Lane: name, Bin: bin, Event: s.id, Label: s.label})
			}
			shape.Marks[at].Count++
		}
		if _, known := agents[s.agent]; !known && s.agent != "" && len(agents) < maxAgents {
			agents[s.agent] = len(shape.Agents)
			shape.Agents = append(shape.Agents, query.Subagent{ID: s.agent, Name: o.names[s.agent], Span: query.Span{bin}})
		}
		if at, known := agents[s.agent]; known {
			shape.Agents[at].Span[1] = bin
			shape.Agents[at].Steps++
		}
	}
	return shape
}
