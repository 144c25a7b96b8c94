package timeline

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// The most bins and subagents that a shape has.
const maxBins, maxAgents = 200, 200

// lanes is a bit set of kinds of step. The shape draws each kind in a lane of its own.
type lanes uint16

const (
	promptLane lanes = 1 << iota
	readLane
	editLane
	shellLane
	otherLane
	passedLane
	failedLane
	undecidedLane
	errorLane
	compactionLane
	citedLane
	replyLane
)

// laneNames is in the order of the bits. Replies are not drawn.
var laneNames = [...]string{"prompt", "read", "edit", "shell", "other", "passed", "failed", "undecided", "error", "compaction", "cited"}

var callLanes = map[contracts.Action]lanes{
	contracts.ActionRead: readLane, contracts.ActionSearch: readLane, contracts.ActionEdit: editLane, contracts.ActionShell: shellLane,
}

func lanesOf(e *contracts.Event) lanes {
	kind := e.Kind
	switch {
	case kind == contracts.KindPrompt && e.Agent == "":
		return promptLane
	case kind == contracts.KindPrompt || kind == contracts.KindReply:
		return replyLane
	case kind == contracts.KindCall:
		return cmp.Or(callLanes[e.Action], otherLane)
	case kind == contracts.KindFileChange:
		return editLane
	case kind == contracts.KindCheck && e.Status == contracts.StatusOK:
		return passedLane
	case kind == contracts.KindCheck && e.Status == contracts.StatusFailed:
		return failedLane
	case kind == contracts.KindCheck:
		return undecidedLane
	case kind == contracts.KindCompaction:
		return compactionLane
	case kind == contracts.KindProviderError, kind == contracts.KindResult && e.Status.Failure(), e.State == contracts.StateFailed:
		return errorLane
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
				at = len(shape.Marks)
				marks[[2]int{lane, bin}] = len(shape.Marks)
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
