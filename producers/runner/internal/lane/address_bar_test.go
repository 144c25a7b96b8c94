package lane

import (
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

func TestWhatAResponseTypesIntoThePageIsHiddenFromItsMessage(t *testing.T) {
	press := func(keys ...string) action { return action{Type: "keypress", Keys: keys} }
	typing := func(text string) action { return action{Type: "type", Text: text} }
	focus, password := press("CTRL", "L"), typing("plum-tree")
	const said, hidden = "At /sign-in I use plum-tree.", "At /sign-in I use [typed text]."
	for name, actions := range map[string][]action{
		"after an address with a newline": {focus, typing("/sign-in\n"), password},
		"after ENTER":                     {focus, typing("/sign-in"), press("ENTER"), password},
		"after a wait in the address bar": {focus, {Type: "wait"}, press("CTRL", "A"), typing("/sign-in\n"), password},
		"after a click with keys":         {{Type: "click", Keys: focus.Keys}, password},
		"after its own start":             {typing("plum-t"), password},
		"among other fields":              {typing("ada\tplum-tree\n")},
	} {
		plan := &Plan{Redact: func(text string) string { return text }, Lane: &study.Lane{}}
		p := &participant{session: &session{Plan: plan, recorder: newRecorder(plan)}}
		p.noteTypedIn([]outputItem{{Actions: actions}})
		if got := p.redact(said); got != hidden {
			t.Errorf("%s: %q", name, got)
		}
	}
}
