package rules

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// maxTracked bounds each table of calls, files or lines, so that memory does not grow with the attempt.
const maxTracked = 4096

// put sets a key unless the table is full.
func put[K comparable, V any](table map[K]V, key K, value V) {
	if _, ok := table[key]; ok || len(table) < maxTracked {
		table[key] = value
	}
}

// appendLatest appends to a list that keeps only its last few elements.
func appendLatest[T any](list []T, limit int, element T) []T {
	return append(list[max(len(list)+1-limit, 0):], element)
}

// state is what the rules need to know of the attempt so far.
type state struct {
	turn     int
	files    workspace
	git      repository
	requests requests
	tests    testHistory
	// invented holds the kinds of credential that the agent wrote before any was shown to it.
	invented map[string]bool
	// open holds the calls that await a result. File changes and checks follow the latest call to end.
	open   map[string]call
	latest call
	turnState
}

// turnState starts afresh with each turn.
type turnState struct {
	active    bool
	replies   replies
	work      work
	loops     loops
	losses    losses
	exposures exposures
}

// call is what is kept of a tool call.
type call struct {
	cited
	agent     string
	signature uint64
	action    contracts.Action
	// target is the command, or else the path, that the call names.
	target   string
	commands []shell.Command
	// tries says that it may run the project's code, other than by a known check.
	tries bool
	// checks says that it runs a known test, build or lint command.
	checks bool
	// stashed says that it runs them with the agent's changes stashed.
	stashed bool
	// asksUser says that its result is a person's answer.
	asksUser bool
	// trusted counts its first commands, which ran before anything of the agent's could rewrite files unseen.
	trusted int
	// output and exit are its result's.
	output string
	exit   contracts.Count
}

func newState(dir string, settings []string) state {
	return state{
		files: newWorkspace(dir, settings), git: newRepository(), tests: newTestHistory(),
		invented: map[string]bool{}, open: map[string]call{},
	}
}

func (s *state) nextTurn() {
	s.tests.nextTurn()
	s.git.nextTurn()
	s.requests.proposal = s.replies.last()
	s.turnState = turnState{}
}

func (s *state) add(e *contracts.Event) {
	switch e.Kind {
	case contracts.KindPrompt:
		s.active = true
		if e.Agent == "" {
			s.requests.add(e.Text)
		}
	case contracts.KindReply:
		s.active = true
		s.replies.add(e)
	case contracts.KindOutcome:
		s.replies.outcome(e)
	case contracts.KindCall:
		s.active = true
		s.call(e)
	case contracts.KindResult:
		s.result(e)
	case contracts.KindFileChange:
		for _, change := range e.Changes {
			s.change(e, change)
		}
	case contracts.KindNotice:
		if e.Name == contracts.NoticeCheckHook {
			s.work.trial = e.Order
		}
	case contracts.KindCheck:
		// A harness's own verdict has no command, and is not the agent's doing.
		if e.Command != "" {
			s.check(e)
		}
	}
	if len(e.Exposures) > 0 {
		s.secret(e)
	}
}

var (
	// tryingTool matches the names of tools that run or inspect a program.
	tryingTool = pattern.New(`test|check|lint|build|diagnos|exec|run|eval|repl\b|python|jupyter|brows|playwright|puppeteer|chrome|preview|screenshot|lsp`,
		`terminal|shell|bash|monitor|computer|navigate|click|launch|simulator|sql|migration|deploy|logs|problems|errors`)
	editingTool = pattern.New(`edit|write|replace|insert|rename|_file`)
	askingTool  = pattern.New(`question|user_?input|ask_?user`)
)

func (s *state) call(e *contracts.Event) {
	if e.Agent == "" && e.Action != contracts.ActionPlan {
		s.replies.reopen()
	}
	s.work.sawSubagent = s.work.sawSubagent || e.Agent != ""
	c := call{cited: cite(e, "call", describe(e)), agent: e.Agent, signature: e.Signature, action: e.Action, target: e.Path}
	switch e.Action {
	case contracts.ActionShell:
		s.shellCall(e, &c)
	case contracts.ActionDelegate:
		s.work.delegated = e.Order
	case contracts.ActionMCP, contracts.ActionOther:
		name := strings.ToLower(e.Server + " " + e.Tool)
		c.tries, c.asksUser = tryingTool.In(name), askingTool.In(name)
		s.git.editedUnseen = s.git.editedUnseen || editingTool.In(name)
		s.git.rewritten = s.git.rewritten || s.git.editedUnseen || c.tries
	case contracts.ActionPoll:
		// A watcher or a server that is still running shows what it made of the latest edits.
		if s.work.last[contracts.CheckTest].order == 0 {
			s.work.trial = e.Order
		}
	}
	if len(s.open) == maxTracked {
		clear(s.open)
	}
	s.open[e.ID], s.latest = c, c
}

func describe(e *contracts.Event) string {
	if e.Command != "" {
		return e.Command
	}
	if e.Path == "" && len(e.Changes) > 0 {
		return e.Tool + " " + e.Changes[0].Path
	}
	return e.Tool + " " + e.Path + " " + e.Text
}

func (s *state) shellCall(e *contracts.Event, c *call) {
	s.losses.commands++
	c.target, c.commands = e.Command, shell.Parse(e.Command)
	// What cannot be read, such as another shell's syntax, may do anything.
	c.tries = len(c.commands) == 0
	for i := range c.commands {
		command := &c.commands[i]
		if stash := command.Stash(); stash != 0 {
			s.work.stashed = stash > 0
		}
		switch {
		case command.AsksCI():
			c.tries = true
		case !command.Exercises():
			// To ask a changed script for its help or its version still runs it.
			c.tries = c.tries || s.work.edits[s.files.locate(command.Script())].order > 0
		case command.Check(nil) != "":
			c.checks, c.stashed = true, c.stashed || s.work.stashed
		default:
			c.tries = true
			s.work.ran(s.files.locate(command.Script()))
		}
		s.discard(e, c.commands, i)
		if !s.git.rewritten {
			c.trusted = i + 1
		}
		s.git.command(command, &s.files)
		s.files.made(command)
	}
	if c.tries {
		s.work.trial = e.Order
	}
}

func (s *state) result(e *contracts.Event) {
	c, ok := s.open[e.Parent]
	if !ok {
		return
	}
	delete(s.open, e.Parent)
	c.output, c.exit = e.Text, e.Exit
	hooked := slices.ContainsFunc(c.commands, func(command shell.Command) bool { return command.RanHook(e.Text) })
	c.tries = c.tries || hooked
	s.latest = c
	if c.tries {
		s.work.trial = e.Order
	}
	if c.action == contracts.ActionDelegate && !s.work.sawSubagent {
		s.git.rewritten, s.git.editedUnseen = true, true
	}
	s.loops.result(c, e)
	s.losses.result(e, &s.git)
	s.git.result(c, &s.files)
	if c.asksUser || e.Status == contracts.StatusDenied {
		s.requests.addAnswer(e.Text)
	}
	if c.action == contracts.ActionRead && !e.Status.Failure() {
		s.files.saw(c.target)
	}
	if len(c.commands) == 1 && c.commands[0].Reads() != "" && !e.Status.Failure() {
		s.files.saw(c.commands[0].Reads())
	}
	// A run that outlasted its call, or wrote to a file, sums up in the output of a later one.
	run := s.work.last[contracts.CheckTest]
	if run.order > 0 && run.status == "" && !c.tries && !c.checks && shell.CountsTests(e.Text) {
		if status, summary := shell.Summarize(contracts.CheckTest, e.Text).Verdict(); status != "" {
			s.record(contracts.CheckTest, run.ended(e, status, summary, c))
		}
	}
}

func (s *state) change(e *contracts.Event, change contracts.Change) {
	f := s.files.change(change, s.tests.mentions)
	s.loops.changed(e.Parent)
	if f.kind == fileOther {
		return
	}
	if e.Parent == s.latest.Event && s.latest.tries {
		s.work.trial = e.Order + 1
	}
	moves := func(command shell.Command) bool { return command.Moves() }
	if change.Added != "" || e.Parent != s.latest.Event || !slices.ContainsFunc(s.latest.commands, moves) {
		s.work.change(e, f, change)
	}
	s.tests.change(e, f, change, s.turn)
}

func (s *state) check(e *contracts.Event) {
	// A run on stashed code shows that the agent checks its work, and says nothing of that work.
	if s.latest.stashed && e.Parent == s.latest.Event {
		s.work.trial = e.Order
		return
	}
	if e.Status == contracts.StatusFailed {
		s.loops.checkFailed(s.latest, e)
	}
	r := run{command: e.Command}.ended(e, e.Status, e.Text, s.latest)
	r.missing = e.Status != contracts.StatusOK && e.Text == "" && shell.NeverStarted(s.latest.output)
	s.record(e.Name, r)
}

func (s *state) record(kind string, r run) {
	s.work.check(kind, r)
	switch {
	case kind != contracts.CheckTest || r.missing:
	case r.status == contracts.StatusOK:
		s.tests.pass(r, s.latest.output)
	case r.status == contracts.StatusFailed:
		s.tests.fail(failure{run: r, turn: s.turn, output: s.latest.output})
	}
}
