package rules

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// addResult takes in the result of a pending call.
func (s *state) addResult(e *contracts.Event) {
	c, ok := s.pending[e.Parent]
	if !ok {
		return
	}
	delete(s.pending, e.Parent)
	c.output, c.exit = e.Text, e.Exit
	hooked := slices.ContainsFunc(c.commands, func(command shell.Command) bool { return command.RanHook(e.Text) })
	c.mayRunCode = c.mayRunCode || hooked
	s.latest = c
	if c.mayRunCode {
		s.work.lastCodeRun = e.Order
	}
	if c.action == contracts.ActionDelegate && !s.work.sawSubagent {
		s.git.noteUnseenEdits(unseenEditsIntended)
	}
	s.loops.addResult(c, e)
	s.discards.addResult(e, &s.git)
	s.git.addResult(c, &s.files)
	if c.asksUser || e.Status == contracts.StatusDenied {
		s.requests.addAnswer(e.Text)
	}
	if c.action == contracts.ActionRead && !e.Status.Failure() {
		s.files.markSeen(c.target)
	}
	if len(c.commands) == 1 && c.commands[0].PrintedFile() != "" && !e.Status.Failure() {
		s.files.markSeen(c.commands[0].PrintedFile())
	}
	// If a test run continued after its call, or wrote to a file, its summary is in the output of a later call.
	run := s.work.last[contracts.CheckTest]
	awaitsResult := run.order > 0 && run.status == ""
	if awaitsResult && !c.mayRunCode && !c.runsCheck && shell.HasTestSummary(e.Text) {
		if status, summary := shell.Summarize(contracts.CheckTest, e.Text).Status(); status != "" {
			s.addRun(contracts.CheckTest, run.withResult(e, status, summary, c))
		}
	}
}

func (s *state) addChange(e *contracts.Event, change contracts.Change) {
	f := s.files.addChange(change, s.tests.mentions)
	s.loops.noteChange(e.Parent)
	if f.kind == fileOther {
		return
	}
	if e.Parent == s.latest.Event && s.latest.mayRunCode {
		s.work.lastCodeRun = e.Order + 1
	}
	moves := func(command shell.Command) bool { return command.MovesFiles() }
	onlyRenames := change.Added == "" && e.Parent == s.latest.Event && slices.ContainsFunc(s.latest.commands, moves)
	if !onlyRenames {
		s.work.addChange(e, f, change)
	}
	s.tests.addChange(e, f, change, s.turn)
}

func (s *state) addCheck(e *contracts.Event) {
	// A run on stashed code shows that the agent checks its work, but its result says nothing about that work.
	if s.latest.checksWhileStashed && e.Parent == s.latest.Event {
		s.work.lastCodeRun = e.Order
		return
	}
	if e.Status == contracts.StatusFailed {
		s.loops.checkFailed(s.latest, e)
	}
	r := run{command: e.Command}.withResult(e, e.Status, e.Text, s.latest)
	r.runnerMissing = e.Status != contracts.StatusOK && e.Text == "" && shell.RunnerMissing(s.latest.output)
	s.addRun(e.Name, r)
}

func (s *state) addRun(kind string, r run) {
	s.work.addRun(kind, r)
	switch {
	case kind != contracts.CheckTest || r.runnerMissing:
	case r.status == contracts.StatusOK:
		s.tests.addPass(r, s.latest.output)
	case r.status == contracts.StatusFailed:
		s.tests.addFailure(failure{run: r, turn: s.turn, output: s.latest.output})
	}
}
