package atlas

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// step is a step of a timeline, with its events grouped for the template. The embedded event is the step's first.
type step struct {
	*contracts.Event
	// Results are a call's results, Changed its file changes, and Effects the other events that followed from it.
	Results, Changed, Effects []*contracts.Event
	// Edits are the step's changes, from whichever of its events has the most detail.
	Edits []contracts.Change
	Cited []citation
	// Subagent is the name of the subagent that acted. It is empty for the main agent.
	Subagent string
	// Excerpts shows the searched text where it lies in a part of a record that the events have cut.
	Excerpts []string
	// Image is the URL of the screenshot that shows the screen after the step.
	Image string
	// TargetEvent is the id of the event that the page's URL links to.
	TargetEvent string
	// SingleEvent is set if the page shows each event as its own step, so that a call has no results.
	SingleEvent bool
	// Filtered is set if a filter may have left out the neighbouring steps.
	Filtered bool
	// PauseBefore is the time since the previous step, if that is at least longPause.
	PauseBefore time.Duration
}

// longPause is the least time between two steps that a page points out.
const longPause = 30 * time.Minute

type citation struct {
	*contracts.Assertion
	Role string
	// Event is the one of the step's events that is cited.
	Event *contracts.Event
}

// Steps returns the steps of the timeline's page.
func (r *attemptTimeline) Steps() (all []*step) {
	cited := map[string][]citation{}
	agents := map[string]string{}
	for _, a := range r.Assertions {
		for _, evidence := range a.Evidence {
			cited[evidence.Event] = append(cited[evidence.Event], citation{Assertion: a, Role: evidence.Role})
		}
	}
	for _, agent := range r.agents() {
		agents[agent.ID] = agent.Name
	}
	previous := r.Timeline.Previous
	for _, events := range r.Timeline.Steps {
		s := newStep(events)
		if pause := s.Time.UTC().Sub(previous.UTC()); previous != 0 && pause >= longPause {
			s.PauseBefore = pause.Round(time.Minute)
		}
		showsAll := r.Timeline.Show == query.ShowConversation || r.Timeline.Show == query.ShowEverything
		s.Filtered = r.Timeline.Text != "" || !showsAll
		if r.Project != nil {
			s.trimPaths(*r.Project + "/")
		}
		s.TargetEvent = r.Timeline.Event
		s.SingleEvent = r.Timeline.Show == query.ShowEverything
		if s.Agent != "" {
			s.Subagent = cmp.Or(agents[s.Agent], "subagent")
		}
		for _, e := range events {
			for _, c := range cited[e.ID] {
				c.Event = e
				s.Cited = append(s.Cited, c)
			}
			previous = max(previous, e.Time)
			s.Image = cmp.Or(r.screenshots.urlOf(e), s.Image)
			if excerpt := r.Timeline.Excerpts[e.ID]; excerpt != "" {
				s.Excerpts = append(s.Excerpts, excerpt)
			}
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
	var fileChanges []contracts.Change
	for _, e := range events[1:] {
		switch e.Kind {
		case contracts.KindResult:
			s.Results = append(s.Results, e)
			if hasLines(e.Changes) || len(e.Changes) > 0 && !hasLines(s.Edits) {
				s.Edits = e.Changes
			}
		case contracts.KindFileChange:
			s.Changed = append(s.Changed, e)
			fileChanges = append(fileChanges, e.Changes...)
		default:
			s.Effects = append(s.Effects, e)
		}
	}
	// A shell command declares no changes, so use those of the file change events that followed it.
	if len(s.Edits) == 0 {
		s.Edits = fileChanges
	}
	return s
}

// Files counts the files that the step changed.
func (s *step) Files() int {
	paths := map[string]bool{}
	for _, c := range s.Edits {
		paths[c.Path] = true
	}
	return len(paths)
}

// Routine reports whether the step is a successful read or edit, whose result is shown in less room.
func (s *step) Routine() bool {
	return s.Outcome() == contracts.StatusOK && (s.Action == contracts.ActionRead || s.Action == contracts.ActionEdit)
}

// trimPaths removes a folder from the start of the step's paths. It copies the event first.
func (s *step) trimPaths(folder string) {
	s.Event = new(*s.Event)
	s.Edits = slices.Clone(s.Edits)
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

// signature is equal for steps that did the same thing, even in different workspaces.
func (s *step) signature() string {
	path := s.Path
	if len(s.Edits) > 0 && s.Command == "" {
		path = s.Edits[0].Path
	}
	target := cmp.Or(strings.TrimSpace(s.Command), baseName(path))
	if target == "" || s.Action == contracts.ActionOther {
		target = s.Tool + target
	}
	return string(s.Kind) + " " + string(s.Action) + " " + target
}
