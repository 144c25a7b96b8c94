package studies

import (
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

func TestOnlyALaterEndReplacesTheOneThatARunnerSaw(t *testing.T) {
	running, lost, ended := &study.Attempt{}, &study.Attempt{End: &study.End{How: study.Lost}}, &study.Attempt{End: &study.End{}}
	for name, c := range map[string]struct {
		before, next *study.Attempt
		later, want  bool
	}{
		"an end after the start":         {running, ended, true, true},
		"a start that is pushed late":    {lost, running, false, false},
		"the real end of a lost attempt": {lost, ended, false, true},
		"another log's guess of a loss":  {ended, lost, true, false},
		"an earlier end":                 {ended, ended, false, false},
		"a later end":                    {ended, ended, true, true},
	} {
		if got := replaces(c.before, c.next, c.later); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
