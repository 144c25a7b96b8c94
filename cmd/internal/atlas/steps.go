package atlas

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// step is a timeline's, sorted for its template. The embedded event is its first.
type step struct {
	*contracts.Event
	// Results are those of a call, Changed its changes of files, and Effects the other events that followed from it.
	Results, Changed, Effects []*contracts.Event
	// Edits are the best account of what it changed.
	Edits []contracts.Change
	Cited []citation
	// Subagent names who acted, unless that is the main agent.
	Subagent string
	// Aimed is the event that the page's address names.
	Aimed string
	// Alone is set where each event is a step, so that a call has no results.
	Alone bool
	// Apart is set where the steps around it may have been left out.
	Apart bool
	// Later is the time since the step before it on the page, if that is long.
	Later time.Duration
}

// longPause is the least time between two steps that a page points out.
const longPause = 30 * time.Minute

type citation struct {
	*contracts.Assertion
	Role string
}

// Steps gives the page's steps.
func (r *reading) Steps() (all []*step) {
	cited, agents := map[string][]citation{}, map[string]string{}
	for _, a := range r.Assertions {
		for _, evidence := range a.Evidence {
			cited[evidence.Event] = append(cited[evidence.Event], citation{a, evidence.Role})
		}
	}
	for _, agent := range r.agents() {
		agents[agent.ID] = agent.Name
	}
	var before contracts.Time
	for _, events := range r.Timeline.Steps {
		s := newStep(events)
		if pause := s.Time.UTC().Sub(before.UTC()); before != 0 && pause >= longPause {
			s.Later = pause.Round(time.Minute)
		}
		s.Apart = r.Timeline.Text != "" || r.Timeline.Show != query.ShowConversation && r.Timeline.Show != query.ShowEverything
		if r.Project != nil {
			s.within(*r.Project + "/")
		}
		if s.Aimed, s.Alone = r.Timeline.Event, r.Timeline.Show == query.ShowEverything; s.Agent != "" {
			s.Subagent = cmp.Or(agents[s.Agent], "subagent")
		}
		for _, e := range events {
			s.Cited, before = append(s.Cited, cited[e.ID]...), max(before, e.Time)
		}
		s.Cited = slices.Compact(s.Cited)
		all = append(all, s)
	}
	return all
}

func newStep(events query.Step) *step {
	s := &step{Event: events[0], Edits: events[0].Changes}
	hasLines := func(all []contracts.Change) bool {
		return slices.ContainsFunc(all, func(c contracts.Change) bool { return c.Removed+c.Added != "" })
	}
	var made []contracts.Change
	for _, e := range events[1:] {
		switch e.Kind {
		case contracts.KindResult:
			if s.Results = append(s.Results, e); hasLines(e.Changes) || len(e.Changes) > 0 && !hasLines(s.Edits) {
				s.Edits = e.Changes
			}
		case contracts.KindFileChange:
			s.Changed, made = append(s.Changed, e), append(made, e.Changes...)
		default:
			s.Effects = append(s.Effects, e)
		}
	}
	// A shell command declares no changes. Each that it made is an event.
	if len(s.Edits) == 0 {
		s.Edits = made
	}
	return s
}

// Files counts those that the step changed.
func (s *step) Files() int {
	paths := map[string]bool{}
	for _, c := range s.Edits {
		paths[c.Path] = true
	}
	return len(paths)
}

// Routine reports whether the step read or edited without a fault, so that its result needs little room.
func (s *step) Routine() bool {
	return s.Outcome() == contracts.StatusOK && (s.Action == contracts.ActionRead || s.Action == contracts.ActionEdit)
}

// within leaves a folder out of the step's paths.
func (s *step) within(folder string) {
	s.Event, s.Edits = new(*s.Event), slices.Clone(s.Edits)
	s.Path = strings.TrimPrefix(s.Path, folder)
	for i := range s.Edits {
		s.Edits[i].Path = strings.TrimPrefix(s.Edits[i].Path, folder)
	}
}

// Outcome is the status of the call's last result, or the step's own.
func (s *step) Outcome() contracts.Status {
	if len(s.Results) > 0 {
		return s.Results[len(s.Results)-1].Status
	}
	return s.Status
}

// signature is alike for steps that did the same, in whichever workspace.
func (s *step) signature() string {
	path := s.Path
	if len(s.Edits) > 0 && s.Command == "" {
		path = s.Edits[0].Path
	}
	what := cmp.Or(strings.TrimSpace(s.Command), base(path))
	if what == "" || s.Action == contracts.ActionOther {
		what = s.Tool + what
	}
	return string(s.Kind) + " " + string(s.Action) + " " + what
}

// long reports whether a text needs more room than it gets at first.
func long(lines int, text string) bool {
	return len(text) > 90*lines || strings.Count(text, "\n") > lines
}

// arguments lays out a JSON object with a line for each field. One that was cut short goes on one line.
func arguments(text string) string {
	var fields map[string]jsontext.Value
	if !strings.HasPrefix(text, "{") {
		return text
	} else if json.Unmarshal([]byte(text), &fields) != nil || len(fields) == 0 {
		return strings.Replace(text, "\n…\n", " … ", 1)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		if fields[name].Kind() == '"' {
			_ = json.Unmarshal(fields[name], &value) // it has just been read as a string
		}
		lines = append(lines, name+": "+value)
	}
	return strings.Join(lines, "\n")
}

// span is a stretch of a message: plain, or of the kind fence, code or strong.
type span struct{ Kind, Text string }

var emphasis = regexp.MustCompile("(?m)^```[\\w+-]*\n((?s:.*?))\n```$\n?|`([^`\n]+)`|\\*\\*([^*`\n]+)\\*\\*|^#{1,4} ([^`*\n]+)$")

// prose finds the little of Markdown that helps in reading a message. Links and images stay as they were typed.
func prose(text string) (all []span) {
	at := 0
	for _, found := range emphasis.FindAllStringSubmatchIndex(text, -1) {
		all, at = append(all, span{"", text[at:found[0]]}), found[1]
		for i, kind := range []string{"fence", "code", "strong", "strong"} {
			if from := found[2*i+2]; from >= 0 {
				all = append(all, span{kind, text[from:found[2*i+3]]})
			}
		}
	}
	return append(all, span{"", text[at:]})
}
