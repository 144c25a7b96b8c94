package query

import (
	"github.com/ebo/ebo/contracts"
)

// Timeline gives an attempt's shape as a whole, and one page of its steps.
const Timeline Query[TimelineRequest, *TimelinePage] = contracts.QuerySubjects + "timeline"

// TimelinePageSteps is how many steps a page has.
const TimelinePageSteps = 150

// StepFilter chooses steps.
type StepFilter string

// The choices.
const (
	ShowConversation StepFilter = "conversation"
	ShowMessages     StepFilter = "messages"
	ShowCalls        StepFilter = "calls"
	ShowEdits        StepFilter = "edits"
	ShowChecks       StepFilter = "checks"
	ShowFailures     StepFilter = "failures"
	// ShowCited is the steps of the request's cited events, with the prompts that they followed.
	ShowCited StepFilter = "cited"
	// ShowEverything makes a step of each event, also of those that the conversation leaves out.
	ShowEverything StepFilter = "events"
)

// StepFilters lists the choices.
func StepFilters() []StepFilter {
	return []StepFilter{ShowConversation, ShowMessages, ShowCalls, ShowEdits, ShowChecks, ShowFailures, ShowCited, ShowEverything}
}

// TimelineRequest asks for a page of an attempt.
type TimelineRequest struct {
	Attempt string `json:"attempt"`
	// Show is by default the conversation. Agent, a subagent's id, and Text narrow it.
	Show  StepFilter `json:"show,omitzero"`
	Agent string     `json:"agent,omitzero"`
	Text  string     `json:"text,omitzero"`
	// Page counts from 1. Any past the end is the last.
	Page int `json:"page,omitzero"`
	// Event is an id or its start. It chooses the page, and outranks what would leave it out.
	Event string `json:"event,omitzero"`
	// Reading chooses the page instead of Page and Event.
	Reading *Place `json:"reading,omitzero"`
	// Cited are the ids of events to mark.
	Cited []string `json:"cited,omitempty"`
}

// Place is where a reader is: on the page that has a step, or else on the page with this number.
type Place struct {
	// Step is the id of a step's first event.
	Step string `json:"step,omitzero"`
	Page int    `json:"page"`
}

// TimelinePage is one page of an attempt's steps, with the shape of the whole attempt.
type TimelinePage struct {
	Show  StepFilter `json:"show"`
	Agent string     `json:"agent,omitzero"`
	Text  string     `json:"text,omitzero"`
	// Event is the whole id of the event that was asked for, if the attempt has it.
	Event string `json:"event,omitzero"`
	// Counts says how many steps each choice has, and Matches how many the request leaves.
	Counts map[StepFilter]int `json:"counts"`
	// NarrowedCounts is like Counts, of the steps that have the request's agent and text.
	NarrowedCounts map[StepFilter]int `json:"narrowedCounts"`
	Matches        int                `json:"matches"`
	Page           int                `json:"page"`
	Pages          int                `json:"pages"`
	Shape          Shape              `json:"shape"`
	Steps          []Step             `json:"steps"`
	// Previous is the latest time of the steps on earlier pages.
	Previous contracts.Time `json:"previous,omitzero"`
	// Excerpts shows the text that was found in a part of a record that its event does not keep, by the event's id.
	Excerpts map[string]string `json:"excerpts,omitempty"`
}

// Step is one event, or a call and then the events that followed from it.
type Step []*contracts.Event

// Shape is the whole conversation, in bins of about equally many steps.
type Shape struct {
	Bins  int    `json:"bins"`
	Marks []Mark `json:"marks"`
	// Context has for each bin the size of the main agent's largest prompt, which is null without a request.
	Context []contracts.Count `json:"context"`
	Agents  []Subagent        `json:"agents"`
	// Shown is where the page lies.
	Shown Span `json:"shown"`
}

// Span is a start and an end. In a [Shape] those are a first and a last bin.
type Span [2]int

// Mark counts the steps of one sort in a bin, and names the first.
type Mark struct {
	// Lane is prompt, read, edit, shell, other, passed, failed, undecided, error, compaction or cited.
	Lane  string `json:"lane"`
	Bin   int    `json:"bin"`
	Count int    `json:"count"`
	Event string `json:"event"`
	Label string `json:"label"`
}

// Subagent is where a subagent worked.
type Subagent struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Span  Span   `json:"span"`
	Steps int    `json:"steps"`
}
