package minisweagent

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/completion"
	"github.com/ebo/ebo/producers/harness/internal/toolcall"
)

// conversation reads the messages of one run, in order.
type conversation struct {
	out        *contracts.Output
	accounting completion.Accounting
	time       contracts.Time
	// pending lists the calls of the last response that have no result yet.
	pending          []string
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
		c.readAssistant(m, text)
	case "tool":
		c.readResult(m, text)
	case "user":
		c.readUser(m, text)
	case "exit":
		c.end(m.Extra.exitInfo)
	}
}

func (c *conversation) emitResponse(r *completion.Response) {
	c.responses++
	c.emit(contracts.Event{Kind: contracts.KindResponse, NativeID: r.ID, Model: r.Model, Usage: c.accounting.Usage(r.Tokens())})
}

func (c *conversation) readAssistant(m *message, text string) {
	c.emitResponse(m.response())
	if len(m.Reasoning) > len(`""`) {
		c.emit(contracts.Event{Kind: contracts.KindReasoning})
	}
	actions := m.Extra.Actions
	if prose, command, ok := cutCommand(text); ok && actions == nil {
		text = prose
		actions = []action{{Command: command}}
	} else if ok && len(actions) == 1 && actions[0].Command == command {
		text = prose
	}
	text = strings.TrimSpace(text)
	if text != "" {
		c.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	}
	c.pending = nil
	for _, a := range actions {
		c.calls++
		id := cmp.Or(a.Call, strconv.Itoa(c.calls))
		c.pending = append(c.pending, id)
		c.emit(contracts.Event{Kind: contracts.KindCall, Call: id, Tool: "bash", Action: contracts.ActionShell, Command: a.Command})
	}
}

// cutCommand splits a response into its prose and its fenced command. It reports false if there is no command or there
// are several, because the agent then runs nothing.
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

// readUser reads a message in the user's role, which a person typed or the agent's loop wrote.
func (c *conversation) readUser(m *message, text string) {
	// Version 1 marks an interruption by its wording alone.
	isInterrupt := func(interrupt, start string) bool {
		return m.Extra.Interrupt == interrupt || strings.HasPrefix(text, start)
	}
	switch {
	case isInterrupt("UserRejection", "Command not executed"):
		_, reason, _ := strings.Cut(text, "with the following message: ")
		c.endPendingCalls(contracts.Event{Status: contracts.StatusDenied, Text: text, DeniedBy: contracts.DeniedByPerson, Reason: reason})
	case isInterrupt("UserNewTask", "The user added a new task: "):
		c.endPendingCalls(contracts.Event{Status: contracts.StatusOK})
		c.emit(contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateCompleted})
		c.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	case isInterrupt("UserInterruption", "Interrupted by user: "):
		c.endPendingCalls(contracts.Event{Status: contracts.StatusAborted})
		c.emit(contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateInterrupted})
		c.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	case len(c.pending) > 0:
		c.readResult(m, text)
	case !c.prompted:
		c.prompted = true
		c.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	default:
		// A response that could not be parsed is recorded only in this message, but it was paid for.
		if r := m.response(); r.Tokens().Prompt.Known {
			c.emitResponse(r)
		}
		c.emit(contracts.Event{Kind: contracts.KindInjection, Name: m.Extra.Interrupt, Text: text})
	}
}

// endPendingCalls emits the same result for all calls that have none yet.
func (c *conversation) endPendingCalls(result contracts.Event) {
	for _, id := range c.pending {
		result.Kind, result.Call = contracts.KindResult, id
		c.emit(result)
	}
	c.pending = nil
}

func (c *conversation) readResult(m *message, text string) {
	if m.Extra.Problem == "action was not executed" {
		// The next message says why: the call was denied, was interrupted, or submitted the work.
		return
	}
	e := contracts.Event{Kind: contracts.KindResult, Call: cmp.Or(m.Call, m.ItemCall), Exit: m.Extra.Exit, Text: m.Extra.Output.String()}
	if len(c.pending) > 0 {
		// Commands run, and are answered, in order.
		e.Call = cmp.Or(e.Call, c.pending[0])
		c.pending = c.pending[1:]
	}
	if m.Extra.Output == nil {
		exit, output := parseObservation(text)
		e.Exit, e.Text = cmp.Or(e.Exit, exit), output
	}
	e.Status = toolcall.StatusOf(e.Exit)
	// A command that timed out has no exit code.
	if m.Extra.Problem != "" || strings.HasPrefix(text, "The last command <command>") {
		e.Status = contracts.StatusFailed
		e.Exit = contracts.Count{}
		e.Text = strings.TrimSpace(e.Text + "\n" + m.Extra.Problem)
	}
	c.emit(e)
}

// parseObservation parses a command's result as the agent's default observation template writes it.
func parseObservation(text string) (exit contracts.Count, output string) {
	number, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "<returncode>"), "</returncode>")
	code, err := strconv.ParseInt(number, 10, 64)
	if err != nil || !strings.Contains(text, "</returncode>") {
		return contracts.Count{}, text
	}
	rest = strings.TrimPrefix(strings.TrimSpace(rest), "<output>\n")
	return contracts.Known(code), strings.TrimSuffix(rest, "</output>")
}
