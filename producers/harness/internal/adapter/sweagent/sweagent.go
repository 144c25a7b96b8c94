package sweagent

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

var harness = &contracts.Harness{
	Name: "swe-agent", Title: "SWE-agent", Version: 1,
	Aliases: []string{"swe-agent", "sweagent"},
	Channels: []contracts.Channel{{Name: "trajectory", Capabilities: contracts.Capabilities{
		contracts.ShowsPrompts: contracts.Available, contracts.ShowsReplies: contracts.Available,
		contracts.ShowsCalls: contracts.Available, contracts.ShowsArguments: contracts.Available,
		contracts.ShowsOutput: contracts.Available, contracts.ShowsOutcome: contracts.Available,
		contracts.ShowsDiffs: contracts.Partial, contracts.ShowsRequests: contracts.Partial, contracts.ShowsTokens: contracts.Partial,
	}}},
	Types: []string{"history/user", "step", "info"},
	// Without the variable, trajectories go below the folder that SWE-agent was run in.
	Folders: func(_ string, getenv func(string) string) []string {
		if dir := getenv("SWE_AGENT_TRAJECTORY_DIR"); dir != "" {
			return []string{dir}
		}
		return nil
	},
}

type adapter struct{}

// New returns the adapter for SWE-agent.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

func (adapter) Recognise(file string, r jsonl.Fields) bool {
	if steps := jsonl.As[[]step](r["trajectory"]); len(steps) > 0 {
		return steps[0].Thought != nil && steps[0].Response != nil && steps[0].State != nil && steps[0].Observation != nil
	}
	// The steps are most of the file, and so are often cut off.
	if r.Has("trajectory") && r["environment"].String() == "swe_main" {
		return true
	}
	return instanceOf(file) != "" && (r.Has("trajectory") || r.Has("attempts"))
}

// instanceOf returns the task that a file is named after, if it is a .traj file.
func instanceOf(file string) string {
	name := path.Base(file)
	for _, suffix := range []string{".traj", ".traj.gz", ".traj.zst", ".traj.zstd"} {
		if instance, ok := strings.CutSuffix(name, suffix); ok {
			return instance
		}
	}
	return ""
}

func (adapter) NewNormalizer(file string) contracts.Normalizer {
	return &normalizer{Instance: instanceOf(file)}
}

type normalizer struct{ Instance string }

type run struct {
	Steps   []jsonl.Raw `json:"trajectory"`
	History []jsonl.Raw `json:"history"`
	Info    jsonl.Raw   `json:"info"`
	Config  jsonl.Raw   `json:"replay_config"`
	Tries   []run       `json:"attempts"`
}

type message struct {
	Role    string    `json:"role"`
	Content jsonl.Raw `json:"content"`
	Demo    bool      `json:"is_demo"`
}

type config struct {
	Agent struct {
		Model struct {
			Name string `json:"name"`
		} `json:"model"`
	} `json:"agent"`
	Problem struct {
		ID string `json:"id"`
	} `json:"problem_statement"`
}

type info struct {
	Exit    string `json:"exit_status"`
	Version string `json:"swe_agent_version"`
	Stats   struct {
		Cost     float64         `json:"instance_cost"`
		Sent     contracts.Count `json:"tokens_sent"`
		Received contracts.Count `json:"tokens_received"`
	} `json:"model_stats"`
}

// decodeObject decodes an object that some versions write as a string of JSON.
func decodeObject[T any](value jsonl.Raw) T {
	if value.IsString() {
		value = jsonl.Raw(value.String())
	}
	return jsonl.As[T](value)
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	var r run
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	if r.Steps == nil && len(r.Tries) > 0 {
		// No try has been chosen yet.
		r = r.Tries[len(r.Tries)-1]
	}
	if r.Steps == nil {
		return nil
	}
	c := decodeObject[config](r.Config)
	end := jsonl.As[info](r.Info)
	r.Steps = slices.DeleteFunc(r.Steps, func(element jsonl.Raw) bool { return element == nil })
	session := contracts.Session{ID: out.ContentKey(), Model: c.Agent.Model.Name, Version: end.Version}
	if len(r.Steps) > 0 {
		session.Dir = decodeObject[shellState](jsonl.As[step](r.Steps[0]).State).Dir
	}
	out.Session(session)
	out.Label("task", cmp.Or(c.Problem.ID, n.Instance))
	// Only the task is read from the history. The rest of it repeats the steps, or is a demonstration.
	for _, element := range r.History {
		if m := jsonl.As[message](element); m.Role == "user" && !m.Demo {
			out.Element(element)
			out.Type("history/user")
			out.Emit(contracts.Event{Kind: contracts.KindPrompt, Text: m.Content.Text()})
			break
		}
	}
	for i, element := range r.Steps {
		out.Element(element)
		out.Type("step")
		s := jsonl.As[step](element)
		s.read(i+1, session.Model, out)
	}
	if r.Info != nil {
		out.Element(r.Info)
		out.Type("info")
		end.read(session.Model, out)
	}
	return nil
}

func (i *info) read(model string, out *contracts.Output) {
	// A replay, or a person who acts as the model, leaves counts of zero that were never measured.
	if s := &i.Stats; s.Sent.N+s.Received.N > 0 {
		out.Emit(contracts.Event{Kind: contracts.KindUsage, Model: model, Usage: contracts.Usage{Input: s.Sent, Output: s.Received}})
	}
	if completion.IsCost(i.Stats.Cost) {
		out.Emit(contracts.Event{Kind: contracts.KindCost, Model: model, Value: &i.Stats.Cost})
	}
	if i.Exit != "" {
		out.Label("exit_status", i.Exit)
		state, cause := outcomeOf(i.Exit)
		out.Emit(contracts.Event{Kind: contracts.KindOutcome, State: state, Cause: cause, Text: i.Exit})
	}
}

func outcomeOf(status string) (contracts.State, contracts.Cause) {
	// When a run is cut short, SWE-agent submits what there is: "submitted (exit_cost)".
	switch strings.TrimSuffix(strings.TrimPrefix(status, "submitted ("), ")") {
	case "submitted":
		return contracts.StateCompleted, ""
	case "exit_cost", "exit_context", "exit_total_execution_time":
		return contracts.StateStopped, contracts.CauseBudget
	case "exit_command", "exit_command_timeout", "exit_forfeit", "exit_format":
		return contracts.StateFailed, contracts.CauseTask
	case "exit_api", "exit_environment_error", "exit_error", "early_exit":
		return contracts.StateFailed, contracts.CauseInfrastructure
	default:
		return contracts.StateUnknown, ""
	}
}
