package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/modeltest"
)

type (
	turn    = modeltest.ComputerStep
	actions = []modeltest.Action
)

var signUpPages = map[string]string{
	"/": `<form action=/welcome><input name=password value=old style="position: fixed; left: 0; top: 0; width: 200px; height: 50px"></form>`,
	"/welcome": `<body style="height: 3000px" ondblclick="note('doubled')" onscroll="note('scrolled')" onmouseup="event.clientX > 300 && note('dragged')">
		<script>const note = (text) => document.body.append(text, " "); note(new URLSearchParams(location.search).get("password"))</script>`,
	"/help": "Help",
}

func newModelPlan(t *testing.T, turns ...turn) (*Plan, *modeltest.Server) {
	plan := newPlan(t, serve(t, signUpPages))
	server := modeltest.ServeComputer(t, func(r *modeltest.Request) turn { return turns[min(r.Step, len(turns)-1)] })
	plan.Lab.Actor, plan.Lane.Prompt, plan.Model = study.ActorComputerUse, "Sign up.", Model{Name: "gpt-5.5", BaseURL: server.URL + "/v1"}
	return plan, server
}

func TestAModelUsesTheAppAndReachesGoals(t *testing.T) {
	const password = "Päss word-1!"
	plan, server := newModelPlan(t,
		turn{Say: "I will use " + password, Actions: actions{modeltest.Click(50, 20), modeltest.Press("CTRL", "A"), modeltest.Type(password), modeltest.Press("z"), modeltest.Press("ENTER")}},
		turn{Actions: actions{
			{"type": "double_click", "x": 100, "y": 200}, {"type": "scroll", "x": 100, "y": 200, "scroll_x": 0, "scroll_y": 400},
			{"type": "drag", "path": []any{map[string]int{"x": 100, "y": 300}, map[string]int{"x": 400, "y": 300}}}, {"type": "screenshot"},
		}},
		turn{Actions: actions{modeltest.Press("CTRL", "T"), modeltest.Type("127.0.0.1:3000/help\n"), modeltest.Press("CTRL", "W"), modeltest.Press("F12")}},
		turn{Actions: slices.Concat(modeltest.GoTo("file:///etc/hostname"), modeltest.GoTo("javascript:alert(1)"), actions{modeltest.Press("ALT", "LEFT")})},
		turn{Say: "DONE. My password is " + password},
	)
	goal := func(id string, c study.Criterion) study.Goal {
		return study.Goal{ID: id, Success: []study.Criterion{c}}
	}
	plan.Lab.Goals = []study.Goal{
		goal("help", study.Criterion{URLIncludes: ":3000/help"}), goal("joined", study.Criterion{URLPathEquals: "/welcome", TextIncludes: password + "z"}),
		goal("pointed", study.Criterion{TextIncludes: "doubled scrolled dragged"}), goal("never", study.Criterion{TextIncludes: "unseen-criterion"}), {ID: "unobservable"},
	}
	result := run(t, plan)
	if result.Evidence.Ending != study.EndingDone || !result.Acted || !slices.Equal(result.Evidence.Reached, []string{"help", "joined", "pointed"}) {
		t.Errorf("%+v\n%s", result, plan.Records)
	}
	got := map[study.Affordance]int{}
	for _, record := range recordsOf(plan, study.LaneAction) {
		got[record.Affordance]++
	}
	want := map[study.Affordance]int{
		study.AffordancePointer: 4, study.AffordanceKeyboard: 11, study.AffordanceObservation: 1, study.AffordanceNavigation: 1,
		study.AffordanceDevTools: 1, study.AffordanceInternal: 1, study.AffordanceScript: 1,
	}
	results, responses := recordsOf(plan, study.LaneResult), recordsOf(plan, study.LaneResponse)
	if !maps.Equal(got, want) || results[len(results)-1].URL != declared+"/" || len(recordsOf(plan, study.LaneBlocked)) != 2 {
		t.Errorf("%v\n%s", got, plan.Records)
	}
	if len(responses) != 5 || responses[0].Usage.Input != contracts.Known(int64(modeltest.DefaultUsage.Input)) {
		t.Errorf("%+v", responses)
	}
	if records := fmt.Sprint(plan.Records); strings.Contains(records, "word-1") || strings.Contains(records, `"z"`) || strings.Contains(records, "hostname") {
		t.Errorf("typed text was recorded:\n%s", records)
	}
	for _, r := range server.Requests() {
		if bytes.Contains(r.Body, []byte("unseen-criterion")) {
			t.Error("the participant saw a criterion")
		}
	}
}

func TestHowAModelsLaneEnds(t *testing.T) {
	click := actions{modeltest.Click(500, 300)}
	for name, c := range map[string]struct {
		turns    []turn
		want     study.Ending
		requests int
	}{
		"it gives up":          {[]turn{{Actions: click}, {Say: "**GAVE UP**: no button."}}, study.EndingGaveUp, 2},
		"it only looks":        {[]turn{{Actions: actions{{"type": "screenshot"}}}, {Say: "DONE"}}, study.EndingIdle, 2},
		"it gets nowhere":      {[]turn{{Actions: click}}, study.EndingGaveUp, maxUnchanged},
		"a criterion stops it": {[]turn{{Actions: append(modeltest.GoTo("/help"), click...)}}, study.EndingDone, 1},
		"a safety check":       {[]turn{{Actions: click, SafetyCheck: "malicious_instructions"}}, study.EndingSafetyCheck, 1},
		"the provider refuses": {[]turn{{Status: http.StatusUnauthorized}}, study.EndingError, 1},
		"the provider is busy": {[]turn{{Status: http.StatusTooManyRequests}}, study.EndingError, 3},
	} {
		t.Run(name, func(t *testing.T) {
			plan, server := newModelPlan(t, c.turns...)
			plan.Lane.StopWhen = []study.Criterion{{URLPathEquals: "/help"}}
			result := run(t, plan)
			acted := len(recordsOf(plan, study.LaneAction)) > 0
			if result.Evidence.Ending != c.want || len(server.Requests()) != c.requests || c.want == study.EndingSafetyCheck && acted {
				t.Errorf("%+v after %d requests", result, len(server.Requests()))
			}
		})
	}
}

func TestACapIsCheckedBeforeAResponsesActions(t *testing.T) {
	plan, _ := newModelPlan(t, turn{Actions: actions{modeltest.Click(1, 1)}})
	capped := errors.New("capped")
	plan.Check = func(context.Context, *contracts.Usage) error { return capped }
	if _, err := Run(t.Context(), plan); !errors.Is(err, capped) || len(recordsOf(plan, study.LaneResponse)) != 1 || recordsOf(plan, study.LaneAction) != nil {
		t.Errorf("%v\n%s", err, plan.Records)
	}
}

func TestAGoalThatShowsWhileTheModelAnswersIsReached(t *testing.T) {
	asked, shown := make(chan struct{}), make(chan struct{})
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/wait":
			_ = http.NewResponseController(w).Flush()
			<-asked
		case "/shown":
			close(shown)
		default:
			fmt.Fprint(w, `<html><body><script>fetch("/wait").then((r) => r.text()).then(() => { document.body.append("Thanks"); fetch("/shown") })</script>`)
		}
	}))
	t.Cleanup(app.Close)
	plan := newPlan(t, app.URL)
	server := modeltest.ServeComputer(t, func(r *modeltest.Request) turn {
		if r.Step == 0 {
			return turn{Actions: actions{modeltest.Click(1, 1)}}
		}
		close(asked)
		<-shown
		return turn{Say: "DONE"}
	})
	plan.Lab.Actor, plan.Model = study.ActorComputerUse, Model{BaseURL: server.URL}
	plan.Lab.Goals = []study.Goal{{ID: "thanked", Success: []study.Criterion{{TextIncludes: "Thanks"}}}}
	if result := run(t, plan); len(result.Evidence.Reached) != 1 {
		t.Errorf("%+v", result)
	}
}
