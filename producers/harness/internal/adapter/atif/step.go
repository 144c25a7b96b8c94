package atif

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

type step struct {
	ID          jsonl.Raw       `json:"step_id"`
	Time        contracts.Time  `json:"timestamp"`
	Source      string          `json:"source"`
	Model       string          `json:"model_name"`
	Message     jsonl.Raw       `json:"message"`
	Reasoning   jsonl.Raw       `json:"reasoning_content"`
	Copied      bool            `json:"is_copied_context"`
	Requests    contracts.Count `json:"llm_call_count"`
	Calls       []call          `json:"tool_calls"`
	Observation struct {
		Results []result `json:"results"`
	} `json:"observation"`
	Metrics metrics `json:"metrics"`
	Extra   struct {
		Context struct {
			Type string `json:"type"`
		} `json:"context_management"`
	} `json:"extra"`
}

// reader reads the steps of one trajectory.
type reader struct {
	out          *contracts.Output
	agent, model string
	// unreadSubagents holds the embedded subagents whose steps have not been read yet.
	unreadSubagents map[string]*trajectory
	stepTotals      stepTotals
	// stepsComplete is set as long as the steps hold all the work that the final metrics can include.
	stepsComplete bool
	// hasExternalSubagent is set once a step names a subagent that is in another file.
	hasExternalSubagent bool

	current *step
	key     string
	emitted int
}

func (r *reader) emit(e contracts.Event) {
	r.emitted++
	e.Time, e.Agent, e.NativeID = r.current.Time, r.agent, string(r.current.ID)
	e.Key = r.key + "/" + strconv.Itoa(r.emitted)
	r.out.Emit(e)
}

func (r *reader) readStep(element jsonl.Raw, s *step) {
	r.out.Element(element)
	r.out.Type("step/" + s.Source)
	if s.Copied {
		r.stepsComplete = false
		return
	}
	// Step numbers restart in each file of a session, so a step that was saved twice can only be recognised by its
	// content.
	r.current = s
	r.emitted = 0
	r.key = r.agent + "/" + strconv.FormatUint(xxhash.Sum64(jsonl.Compact(element)), 16)
	text := s.Message.Text()
	switch {
	case s.Source == "user":
		r.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	case s.Source == "agent":
		r.emitResponse(s)
		r.emitReply(text)
		r.emitCalls(s, text)
	case s.Source != "system":
		return
	case s.Extra.Context.Type == "compaction" || strings.HasPrefix(text, "Performed context summarization"):
		r.emit(contracts.Event{Kind: contracts.KindCompaction})
		// The subagent trajectories that this step names only wrote the summary, so they are not delegations.
		r.stepsComplete = false
		return
	default:
		r.emit(contracts.Event{Kind: contracts.KindInjection, Name: "system", Text: text})
	}
	r.readDelegations(s)
}

func (r *reader) emitResponse(s *step) {
	if s.Requests == contracts.Known(0) {
		return
	}
	m := &s.Metrics
	model := cmp.Or(s.Model, r.model)
	r.emit(contracts.Event{Kind: contracts.KindResponse, Model: model, Usage: r.stepTotals.usage(m)})
	if completion.IsCost(m.Cost) {
		r.emit(contracts.Event{Kind: contracts.KindCost, Model: model, Value: &m.Cost})
	}
	if len(s.Reasoning) > len(`""`) {
		r.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
}

func (r *reader) emitReply(text string) {
	switch strings.TrimSpace(text) {
	// The format requires a message in each step, so converters insert these placeholders.
	case "", "[tool call]", "(tool use)", "(no assistant text)", "(no assistant text in JSON output)":
	default:
		r.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
}

func (r *reader) readDelegations(s *step) {
	var children []string
	for _, result := range s.Observation.Results {
		for _, ref := range result.Subagents {
			child := cmp.Or(ref.ID, ref.Session, ref.Path)
			children = append(children, child)
			r.hasExternalSubagent = r.hasExternalSubagent || r.unreadSubagents[child] == nil
			r.emit(contracts.Event{Kind: contracts.KindSpawn, Call: result.Call, Child: child})
		}
	}
	for _, child := range children {
		r.readSubagent(child)
	}
}

func (r *reader) readSubagent(name string) {
	if t := r.unreadSubagents[name]; t != nil {
		delete(r.unreadSubagents, name)
		t.read(name, r.out)
	}
}
