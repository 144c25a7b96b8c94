package rules

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// call holds what the rules need to know about a tool call.
type call struct {
	citation
	agent     string
	signature uint64
	action    contracts.Action
	// target is the command, or else the path, that the call names.
	target   string
	commands []shell.Command
	// mayRunCode says that the call may run the project's code, other than by a known check.
	mayRunCode bool
	// runsCheck says that the call runs a known test, build or lint command.
	runsCheck bool
	// checksWhileStashed says that the call runs a check while the agent's changes are stashed.
	checksWhileStashed bool
	// asksUser says that the call's result is a person's answer.
	asksUser bool
	// beforeUnseenEdits counts the call's first commands that ran before the agent could have made any unseen edit.
	beforeUnseenEdits int
	// output and exit are set from the call's result.
	output string
	exit   contracts.Count
}

var (
	// runningTool matches the names of tools that run or inspect a program.
	runningTool = pattern.New(`test|check|lint|build|diagnos|exec|run|eval|repl\b|python|jupyter|brows|playwright|puppeteer|chrome|preview|screenshot|lsp`,
		`terminal|shell|bash|monitor|computer|navigate|click|launch|simulator|sql|migration|deploy|logs|problems|errors`)
	editingTool = pattern.New(`edit|write|replace|insert|rename|_file`)
	askingTool  = pattern.New(`question|user_?input|ask_?user`)
)

// addCall classifies a tool call by what it may do, and keeps it until its result arrives.
func (s *state) addCall(e *contracts.Event) {
	if e.Agent == "" && e.Action != contracts.ActionPlan {
		s.replies.reopen()
	}
	s.work.sawSubagent = s.work.sawSubagent || e.Agent != ""
	c := call{citation: cite(e, "call", describeCall(e)), agent: e.Agent, signature: e.Signature, action: e.Action, target: e.Path}
	switch e.Action {
	case contracts.ActionShell:
		s.classifyShellCall(e, &c)
	case contracts.ActionDelegate:
		s.work.delegated = e.Order
	case contracts.ActionMCP, contracts.ActionOther:
		name := strings.ToLower(e.Server + " " + e.Tool)
		c.mayRunCode = runningTool.In(name)
		c.asksUser = askingTool.In(name)
		if editingTool.In(name) {
			s.git.noteUnseenEdits(unseenEditsIntended)
		} else if c.mayRunCode {
			s.git.noteUnseenEdits(unseenEditsPossible)
		}
	case contracts.ActionScreen:
		c.mayRunCode = true
	case contracts.ActionPoll:
		// A watcher or a server that is still running shows how it reacted to the latest edits.
		if s.work.last[contracts.CheckTest].order == 0 {
			s.work.lastCodeRun = e.Order
		}
	}
	if len(s.pending) == maxTracked {
		clear(s.pending)
	}
	s.pending[e.ID] = c
	s.latest = c
}

func describeCall(e *contracts.Event) string {
	if e.Command != "" {
		return e.Command
	}
	if e.Path == "" && len(e.Changes) > 0 {
		return e.Tool + " " + e.Changes[0].Path
	}
	return e.Tool + " " + e.Path + " " + e.Text
}

// classifyShellCall parses the line of a shell call, and takes in each of its commands.
func (s *state) classifyShellCall(e *contracts.Event, c *call) {
	s.discards.shellCalls++
	c.target, c.commands = e.Command, shell.Parse(e.Command)
	// A line that cannot be parsed, such as one in another shell's syntax, may do anything.
	c.mayRunCode = len(c.commands) == 0
	for i := range c.commands {
		command := &c.commands[i]
		if stash := command.StashDelta(); stash != 0 {
			s.work.stashed = stash > 0
		}
		switch {
		case command.ReadsCIResults():
			c.mayRunCode = true
		case !command.MayRunProjectCode():
			// To ask a changed script for its help or its version still runs it.
			c.mayRunCode = c.mayRunCode || s.work.edits[s.files.relative(command.Script())].order > 0
		case command.CheckKind(nil) != "":
			c.runsCheck = true
			c.checksWhileStashed = c.checksWhileStashed || s.work.stashed
		default:
			c.mayRunCode = true
			s.work.noteScriptRun(s.files.relative(command.Script()))
		}
		s.noteDiscard(e, c.commands, i)
		if !s.git.mayHaveUnseenEdits() {
			c.beforeUnseenEdits = i + 1
		}
		s.git.addCommand(command, &s.files)
		s.files.markCreated(command)
	}
	if c.mayRunCode {
		s.work.lastCodeRun = e.Order
	}
}
