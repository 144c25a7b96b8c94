package minisweagent

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/completion"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// conversation follows the messages of one run.
type conversation struct {
	out     *contracts.Output
	buckets completion.Buckets
	time    contracts.Time
	// open lists the calls of the last response that have no result yet.
	open             []string
	calls, responses int
	prompted, ended  bool
}

func (c *conversation) emit(e contracts.Event) {
	e.Time = c.time
	c.out.Emit(e)
}

func (c *conversation) read(m *message) {
	role, text := m.role(), m.text()
	c.out.Type("message/" + role)
	c.time = m.Extra.Time
	switch role {
	case "system":
		c.emit(contracts.Event{Kind: contracts.KindInjection, Name: "system", Text: text})
	case "assistant":
		c.assistant(m, text)
	case "tool":
		c.result(m, text)
	case "user":
		c.user(m, text)
	case "exit":
		c.end(m.Extra.ending)
	}
}

func (c *conversation) response(r *completion.Response) {
	c.responses++
	c.emit(contracts.Event{Kind: contracts.KindResponse, NativeID: r.ID, Model: r.Model, Usage: c.buckets.Usage(r.Tokens())})
}

func (c *conversation) assistant(m *message, text string) {
	c.response(m.response())
	if len(m.Reasoning) > len(`""`) {
		c.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	actions := m.Extra.Actions
	if prose, command, ok := cutCommand(text); ok && actions == nil {
		text, actions = prose, []action{{Command: command}}
	} else if ok && len(actions) == 1 && actions[0].Command == command {
		text = prose
	}
	if text = strings.TrimSpace(text); text != "" {
		c.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	c.open = nil
	for _, a := range actions {
		c.calls++
		id := cmp.Or(a.Call, strconv.Itoa(c.calls))
		c.open = append(c.open, id)
		c.emit(contracts.Event{Kind: contracts.KindCall, Call: id, Tool: "bash", Action: contracts.ActionShell, Command: a.Command})
	}
}

// cutCommand splits a response into its prose and its one fenced command. With
// none or several, the agent runs nothing.
func cutCommand(text string) (prose, command string, ok bool) {
	for _, fence := range []string{"```mswea_bash_command", "```bash"} {
		before, rest, found := strings.Cut(text, fence)
		if !found {
			continue
		}
		command, after, closed := strings.Cut(rest, "\n```")
		return before + after, strings.TrimSpace(command), closed && !strings.Contains(after, fence)
	}
	return "", "", false
}

// user reads what a person typed, and all that the agent's loop says in that role.
func (c *conversation) user(m *message, text string) {
	// Version 1 marks an interruption by its wording alone.
	is := func(interrupt, start string) bool {
		return m.Extra.Interrupt == interrupt || strings.HasPrefix(text, start)
	}
	switch {
	case is("UserRejection", "Command not executed"):
		c.settle(contracts.StatusDenied, text)
	case is("UserNewTask", "The user added a new task: "):
		c.settle(contracts.StatusOK, "")
		c.emit(contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateCompleted})
		c.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	case is("UserInterruption", "Interrupted by user: "):
		c.settle(contracts.StatusAborted, "")
		c.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	case len(c.open) > 0:
		c.result(m, text)
	case !c.prompted:
		c.prompted = true
		c.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	default:
		// A response that could not be parsed is kept only here, and was paid for.
		if r := m.response(); r.Tokens().Prompt.Known {
			c.response(r)
		}
		c.emit(contracts.Event{Kind: contracts.KindInjection, Name: m.Extra.Interrupt, Text: text})
	}
}

// settle gives one result to all calls that have none.
func (c *conversation) settle(status contracts.Status, text string) {
	for _, id := range c.open {
		c.emit(contracts.Event{Kind: contracts.KindResult, Call: id, Status: status, Text: text})
	}
	c.open = nil
}

func (c *conversation) result(m *message, text string) {
	if m.Extra.Problem == "action was not executed" {
		// The next message says why: it was refused, was interrupted, or submitted the work.
		return
	}
	e := contracts.Event{Kind: contracts.KindResult, Call: cmp.Or(m.Call, m.ItemCall), Exit: m.Extra.Exit, Text: m.Extra.Output.String()}
	if len(c.open) > 0 {
		// Commands run, and are answered, in order.
		e.Call, c.open = cmp.Or(e.Call, c.open[0]), c.open[1:]
	}
	if m.Extra.Output == nil {
		exit, output := unwrap(text)
		e.Exit, e.Text = cmp.Or(e.Exit, exit), output
	}
	e.Status = toolcall.StatusOf(e.Exit)
	// A command that timed out has no code of its own.
	if m.Extra.Problem != "" || strings.HasPrefix(text, "The last command <command>") {
		e.Status, e.Exit, e.Text = contracts.StatusFailed, contracts.Count{}, strings.TrimSpace(e.Text+"\n"+m.Extra.Problem)
	}
	c.emit(e)
}

// unwrap reads an observation as the default template writes it.
func unwrap(text string) (exit contracts.Count, output string) {
	number, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "<returncode>"), "</returncode>")
	code, err := strconv.ParseInt(number, 10, 64)
	if err != nil || !strings.Contains(text, "</returncode>") {
		return contracts.Count{}, text
	}
	rest = strings.TrimPrefix(strings.TrimSpace(rest), "<output>\n")
	return contracts.Known(code), strings.TrimSuffix(rest, "</output>")
}
