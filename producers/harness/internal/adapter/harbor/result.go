package harbor

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

type trial struct {
	phase
	ID       string         `json:"id"`
	Task     string         `json:"task_name"`
	Name     string         `json:"trial_name"`
	Dataset  string         `json:"source"`
	Started  contracts.Time `json:"started_at"`
	Finished contracts.Time `json:"finished_at"`
	Agent    struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Model   struct {
			Name string `json:"name"`
		} `json:"model_info"`
	} `json:"agent_info"`
	Verifier struct {
		Rewards map[string]jsonl.Raw `json:"rewards"`
	} `json:"verifier_result"`
	Steps []phase `json:"step_results"`
}

// phase holds the fields about the agent's work that a trial and each of its steps share.
type phase struct {
	Usage *struct {
		Input  contracts.Count `json:"n_input_tokens"`
		Cached contracts.Count `json:"n_cache_tokens"`
		Output contracts.Count `json:"n_output_tokens"`
		Cost   float64         `json:"cost_usd"`
	} `json:"agent_result"`
	Exception exception `json:"exception_info"`
}

type exception struct {
	Type    string `json:"exception_type"`
	Message string `json:"exception_message"`
}

type normalizer struct{}

func (*normalizer) Normalize(value []byte, out *contracts.Output) error {
	var t trial
	if err := jsonl.Decode(value, &t); err != nil || t.Name == "" {
		return err
	}
	out.Type("trial")
	out.Session(contracts.Session{ID: cmp.Or(t.ID, t.Name), Model: t.Agent.Model.Name, Version: t.Agent.Version})
	out.Label("task", t.Task)
	out.Label("trial_name", t.Name)
	out.Label("dataset", t.Dataset)
	out.Label("agent", t.Agent.Name)
	out.Emit(contracts.Event{Kind: contracts.KindStart, Time: t.Started})
	t.emitUsage(out)
	t.emitRewards(out)
	t.emitOutcome(out)
	return nil
}

func (t *trial) emitUsage(out *contracts.Output) {
	phases := t.Steps
	if t.Usage != nil {
		phases = []phase{t.phase}
	}
	var (
		tokens completion.Tokens
		cost   float64
	)
	for _, p := range phases {
		if s := p.Usage; s != nil {
			tokens.Prompt = tokens.Prompt.Plus(s.Input)
			tokens.CacheRead = tokens.CacheRead.Plus(s.Cached)
			tokens.Completion = tokens.Completion.Plus(s.Output)
			cost += s.Cost
		}
	}
	// Harbor writes zeros if the agent's log had no counts.
	if tokens.Prompt.N+tokens.Completion.N > 0 {
		out.Emit(contracts.Event{Kind: contracts.KindUsage, Time: t.Finished, Model: t.Agent.Model.Name, Usage: tokens.Usage()})
	}
	if completion.IsCost(cost) {
		out.Emit(contracts.Event{Kind: contracts.KindCost, Time: t.Finished, Value: &cost})
	}
}

// emitRewards emits the verifier's rewards as labels and a measure. It emits no check event, because that would look like a
// test that the agent ran.
func (t *trial) emitRewards(out *contracts.Output) {
	rewards := t.Verifier.Rewards
	for _, name := range slices.Sorted(maps.Keys(rewards)) {
		value, err := strconv.ParseFloat(string(rewards[name]), 64)
		if err != nil {
			continue
		}
		text := strconv.FormatFloat(value, 'g', -1, 64)
		if name != "reward" {
			out.Label("reward_"+name, text)
		}
		// Among several rewards with other names, none is the verdict.
		if name == "reward" || len(rewards) == 1 {
			out.Label("reward", text)
			out.Label("verified", strconv.FormatBool(value >= 1))
			out.Emit(contracts.Event{Kind: contracts.KindMeasure, Time: t.Finished, Name: "reward", Value: &value})
		}
	}
}

func (t *trial) emitOutcome(out *contracts.Output) {
	failure := t.Exception
	for _, step := range t.Steps {
		failure = cmp.Or(failure, step.Exception)
	}
	e := contracts.Event{Kind: contracts.KindOutcome, Time: t.Finished, State: contracts.StateCompleted}
	if failure.Type != "" {
		out.Label("exception", failure.Type)
		e.State, e.Cause = failure.outcome()
		e.Text = strings.TrimSuffix(failure.Type+": "+failure.Message, ": ")
	} else if t.Finished == 0 {
		return
	}
	out.Emit(e)
}

func (e exception) outcome() (contracts.State, contracts.Cause) {
	switch e.Type {
	case "AgentTimeoutError", "ContextWindowExceededError", "ContextLengthExceededError", "OutputTokenExceededError":
		return contracts.StateStopped, contracts.CauseBudget
	case "CancelledError", "KeyboardInterrupt":
		return contracts.StateInterrupted, ""
	case "AgentSafetyRefusalError":
		return contracts.StateFailed, contracts.CausePolicy
	case "NonZeroAgentExitCodeError":
		return contracts.StateFailed, ""
	default:
		return contracts.StateFailed, contracts.CauseInfrastructure
	}
}
