package minisweagent

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

var harness = &contracts.Harness{
	Name: "mini-swe-agent", Title: "mini-swe-agent", Version: 4,
	Aliases: []string{"swe-agent", "sweagent"},
	Channels: []contracts.Channel{{Name: "trajectory", Capabilities: contracts.Supporting(contracts.Capabilities{
		contracts.ShowsTokens: contracts.Partial, contracts.ShowsTimes: contracts.Partial, contracts.ShowsProviderErrors: contracts.Partial,
		contracts.ShowsDiffs: contracts.Partial,
	})}},
	Types: []string{"info", "message/assistant", "message/exit", "message/system", "message/tool", "message/user"},
	Folders: func(home string, getenv func(string) string) []string {
		if dir := getenv("MSWEA_GLOBAL_CONFIG_DIR"); dir != "" {
			return []string{dir}
		}
		return []string{
			filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "mini-swe-agent"),
			filepath.Join(home, "Library", "Application Support", "mini-swe-agent"),
		}
	},
}

const (
	formatPrefix = "mini-swe-agent-"
	extension    = ".traj.json"
)

type adapter struct{}

// New returns the adapter for mini-swe-agent.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

func (adapter) Recognise(file string, r jsonl.Fields) bool {
	hasExtension := strings.Contains(path.Base(file), extension)
	if r["role"].String() == "system" && r.Has("content") {
		// A bare list of messages looks like any chat, except for the system prompt's instruction on how to submit.
		return hasExtension || bytes.Contains(r["content"], []byte("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"))
	}
	if strings.HasPrefix(r["trajectory_format"].String(), formatPrefix) || jsonl.As[info](r["info"]).Version != "" {
		return true
	}
	// The format's name comes after the messages, and even info is cut off if the submission is long.
	return hasExtension && r.Has("info") && (len(r) == 1 || r.Has("messages"))
}

func (adapter) NewNormalizer(file string) contracts.Normalizer {
	// Only a benchmark's runs are named after their task, each in a folder of that name.
	if name := path.Base(path.Dir(file)); strings.HasPrefix(path.Base(file), name+extension) {
		return &normalizer{Instance: name}
	}
	return &normalizer{}
}

type normalizer struct{ Instance string }

type document struct {
	Info     jsonl.Raw   `json:"info"`
	Messages []jsonl.Raw `json:"messages"`
	Instance string      `json:"instance_id"`
}

type info struct {
	exitInfo
	Version string `json:"mini_version"`
	Stats   struct {
		Cost     float64 `json:"instance_cost"`
		Requests int     `json:"api_calls"`
	} `json:"model_stats"`
	Config struct {
		Model struct {
			Name string `json:"model_name"`
		} `json:"model"`
		Environment struct {
			Dir string `json:"cwd"`
		} `json:"environment"`
	} `json:"config"`
}

// maxUnrecordedResponses bounds the number of responses that are emitted for requests that the run counts but has no message
// for.
const maxUnrecordedResponses = 10_000

// answeredRequests returns the number of requests that got a response. Some versions keep no message for a response that they
// could not parse.
func (i *info) answeredRequests() int {
	switch i.Status {
	case "Submitted", "LimitsExceeded", "TimeExceeded", "RepeatedFormatError":
		return max(i.Stats.Requests, 0)
	}
	return max(i.Stats.Requests, 1) - 1 // the last request may have failed and ended the run
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	var d document
	into := any(&d)
	if jsonl.Raw(value).IsArray() {
		into = &d.Messages
	}
	if err := jsonl.Decode(value, into); err != nil || d.Messages == nil {
		return err
	}
	i := jsonl.As[info](d.Info)
	out.Session(contracts.Session{ID: out.ContentKey(), Model: i.Config.Model.Name, Dir: i.Config.Environment.Dir, Version: i.Version})
	out.Label("task", cmp.Or(d.Instance, n.Instance))
	c := conversation{out: out}
	messages := make([]message, len(d.Messages))
	tokens := make([]completion.Tokens, len(d.Messages))
	for at, element := range d.Messages {
		messages[at] = jsonl.As[message](element)
		tokens[at] = messages[at].response().Tokens()
	}
	c.accounting = completion.AccountingFor(tokens...)
	for at, element := range d.Messages {
		if element != nil {
			out.Element(element)
			c.read(&messages[at])
		}
	}
	if d.Info == nil {
		return nil
	}
	out.Element(d.Info)
	out.Type("info")
	for range min(i.answeredRequests()-c.responses, maxUnrecordedResponses) {
		c.emit(contracts.Event{Kind: contracts.KindResponse})
	}
	if completion.IsCost(i.Stats.Cost) {
		c.emit(contracts.Event{Kind: contracts.KindCost, Value: &i.Stats.Cost})
	}
	// Before version 2 no message says how the run ended.
	if !c.ended {
		c.end(i.exitInfo)
	}
	return nil
}

type exitInfo struct {
	Status    string `json:"exit_status"`
	Exception string `json:"exception_str"`
}

func (c *conversation) end(exit exitInfo) {
	outcome := contracts.Event{Kind: contracts.KindOutcome, Text: cmp.Or(exit.Exception, exit.Status)}
	// A status is the class of the exception that ended the loop.
	switch exit.Status {
	case "":
		return
	case "Submitted":
		// The command that submits gets no observation.
		c.endPendingCalls(contracts.Event{Status: contracts.StatusOK, Text: ""})
		outcome.State = contracts.StateCompleted
	case "LimitsExceeded", "TimeExceeded", "ContextWindowExceededError":
		outcome.State, outcome.Cause = contracts.StateStopped, contracts.CauseBudget
	case "RepeatedFormatError":
		outcome.State, outcome.Cause = contracts.StateFailed, contracts.CauseTask
	case "KeyboardInterrupt", "EOFError":
		outcome.State = contracts.StateInterrupted
	default:
		outcome.State, outcome.Cause = contracts.StateFailed, contracts.CauseInfrastructure
	}
	if strings.HasPrefix(exit.Exception, "litellm.") {
		c.emit(contracts.Event{Kind: contracts.KindProviderError, Text: exit.Exception})
	}
	c.ended = true
	c.out.Label("exit_status", exit.Status)
	c.emit(outcome)
}
