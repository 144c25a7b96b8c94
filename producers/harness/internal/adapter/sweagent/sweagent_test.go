package sweagent

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

func TestRecognise(t *testing.T) {
	for _, c := range []struct {
		path, head string
		want       bool
	}{
		{"/a.traj", `{"trajectory":[{"action":"cut`, true},
		{"", `{"trajectory":[{"action":"","observation":"","response":"","thought":"","state":{}}]}`, true},
		{"/robot.json", `{"environment":"maze","trajectory":[{"action":"left","observation":"wall"}]}`, false},
		{"/a.traj.json", `{"info":{},"messages":[]}`, false},
	} {
		if got := adaptertest.Recognises(New(), c.path, c.head); got != c.want {
			t.Errorf("%s %s: recognised is %t", c.path, c.head, got)
		}
	}
}

func TestEdits(t *testing.T) {
	state := shellState{OpenFile: "/r/open.py", Dir: "/r"}
	for action, want := range map[string]contracts.Change{
		"create new.py":                                 {Path: "/r/new.py", Op: contracts.OpAdd},
		"edit 3:4\nit's\nend_of_edit":                   {Path: "/r/open.py", Op: contracts.OpUpdate, Added: "it's"},
		"edit 'a\nb' 'a\nc' False":                      {Path: "/r/open.py", Op: contracts.OpUpdate, Removed: "b", Added: "c"},
		"insert '# $(x)' 4":                             {Path: "/r/open.py", Op: contracts.OpUpdate, Added: "# $(x)"},
		"str_replace_editor str_replace /f --old_str a": {Path: "/f", Op: contracts.OpUpdate, Removed: "a"},
	} {
		if diff := cmp.Diff([]contracts.Change{want}, state.callEvent(action).Changes); diff != "" {
			t.Errorf("%s (-want +got):\n%s", action, diff)
		}
	}
	for _, action := range []string{"str_replace_editor view /f", "editor f", "open f"} {
		if e := state.callEvent(action); e.Action == contracts.ActionEdit || e.Changes != nil {
			t.Errorf("%s is an edit", action)
		}
	}
}

func TestRetryWithoutAChoiceIsItsLastTry(t *testing.T) {
	adaptertest.MustRead(t, New(), "/a.traj", `{"attempts":[{"trajectory":[{"action":"ls"}]},
		{"trajectory":[{"action":"pwd"}],"info":{"exit_status":"exit_api"}}]}`).
		Expect(t, "call 1 shell pwd\noutcome failed infrastructure", contracts.KindCall, contracts.KindOutcome)
}
