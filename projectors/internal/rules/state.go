package rules

import (
	"github.com/ebo/ebo/contracts"
)

// maxTracked bounds each table of calls, files or lines, so that memory does not grow with the attempt.
const maxTracked = 4096

// putBounded sets a key unless the table is full.
func putBounded[K comparable, V any](table map[K]V, key K, value V) {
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
	// invented says, for each kind of credential so far, whether the agent wrote one before any was shown to it.
	invented map[string]bool
	// pending holds the calls that await a result, by event id.
	pending map[string]call
	// latest is the call that last started or ended. File changes and checks belong to it.
	latest call
	turnState
}

// turnState is the part of the state that is reset for each turn.
type turnState struct {
	active    bool
	replies   replies
	work      work
	loops     loops
	discards  discards
	exposures exposures
}

func newState(dir string, settings []string) state {
	return state{
		files: newWorkspace(dir, settings), git: newRepository(), tests: newTestHistory(),
		invented: map[string]bool{}, pending: map[string]call{},
	}
}

func (s *state) nextTurn() {
	s.tests.nextTurn()
	s.git.nextTurn()
	s.requests.proposal = s.replies.last()
	s.turnState = turnState{}
}

// add dispatches an event to the parts of the state that track its kind.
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
		s.replies.addOutcome(e)
	case contracts.KindCall:
		s.active = true
		s.addCall(e)
	case contracts.KindResult:
		s.addResult(e)
	case contracts.KindFileChange:
		for _, change := range e.Changes {
			s.addChange(e, change)
		}
	case contracts.KindNotice:
		if e.Name == contracts.NoticeCheckHook {
			s.work.lastCodeRun = e.Order
		}
	case contracts.KindCheck:
		// A check without a command is the harness's own verdict, which the agent did not run.
		if e.Command != "" {
			s.addCheck(e)
		}
	}
	if len(e.Exposures) > 0 {
		s.addExposures(e)
	}
}
