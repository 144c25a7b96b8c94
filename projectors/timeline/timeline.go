// Package timeline gives one attempt as a reader goes through it: its shape as a whole,
// and a page of its steps. It has no view of its own, and an answer's size does not grow
// with the attempt.
package timeline

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/streams"
)

// query gives a timeline without its steps, and then the events of those.
const query streams.Query[Request, piece] = contracts.QuerySubjects + "timeline"

// PageSteps is how many steps a page has.
const PageSteps = 150

// Show chooses steps.
type Show string

// The choices.
const (
	Conversation Show = "conversation"
	Messages     Show = "messages"
	Calls        Show = "calls"
	Edits        Show = "edits"
	Checks       Show = "checks"
	Failures     Show = "failures"
	// Cited is the steps of the request's cited events, with the prompts that they followed.
	Cited Show = "cited"
	// Everything makes a step of each event, also of those that the conversation leaves out.
	Everything Show = "events"
)

// Shows lists the choices.
func Shows() []Show {
	return []Show{Conversation, Messages, Calls, Edits, Checks, Failures, Cited, Everything}
}

// Request asks for a page of an attempt.
type Request struct {
	Attempt string `json:"attempt"`
	// Show is by default the conversation. Agent, a subagent's id, and Text narrow it.
	Show  Show   `json:"show,omitzero"`
	Agent string `json:"agent,omitzero"`
	Text  string `json:"text,omitzero"`
	// Page counts from 1. Any past the end is the last.
	Page int `json:"page,omitzero"`
	// Event is an id or its start. It chooses the page, and outranks what would leave it out.
	Event string `json:"event,omitzero"`
	// Cited are the ids of events to mark.
	Cited []string `json:"cited,omitempty"`
}

// Timeline is the answer.
type Timeline struct {
	Show  Show   `json:"show"`
	Agent string `json:"agent,omitzero"`
	Text  string `json:"text,omitzero"`
	// Event is the whole id of the event that was asked for, if the attempt has it.
	Event string `json:"event,omitzero"`
	// Counts says how many steps each choice has, and Matches how many the request leaves.
	Counts  map[Show]int `json:"counts"`
	Matches int          `json:"matches"`
	Page    int          `json:"page"`
	Pages   int          `json:"pages"`
	Shape   Shape        `json:"shape"`
	Steps   []Step       `json:"steps"`
}

// Step is one event, or a call and then the events that followed from it.
type Step []*contracts.Event

type piece struct {
	Timeline *Timeline        `json:"timeline,omitzero"`
	Step     int              `json:"step,omitzero"`
	Event    *contracts.Event `json:"event,omitzero"`
}

// Ask has a node read a timeline.
func Ask(ctx context.Context, conn *nats.Conn, request Request) (t *Timeline, err error) {
	for p, err := range query.Ask(ctx, conn, request) {
		switch {
		case err != nil:
			return nil, err
		case p.Timeline != nil:
			t = p.Timeline
		case p.Step == len(t.Steps):
			t.Steps = append(t.Steps, Step{p.Event})
		default:
			t.Steps[p.Step] = append(t.Steps[p.Step], p.Event)
		}
	}
	return t, nil
}

// Serve has the service answer the query.
func Serve(s *streams.Service, p *projectors.Pipeline, ev *events.Events) error {
	return projectors.Answer(s, p, events.Name, query, func(ctx context.Context, views projectors.Views, request Request, rows streams.Rows[piece]) error {
		if request.Show != "" && !slices.Contains(Shows(), request.Show) {
			return contracts.Usagef("show is one of %v", Shows())
		}
		id, err := ev.Find(views, request.Attempt)
		if err != nil {
			return err
		}
		all := replayable(func() iter.Seq[*contracts.Event] { return ev.Open(views, id).Events() }, maxHeld)
		maskerOf := ev.MaskFor(ctx, views, id)
		t, wanted := outlineOf(searched(ctx, maskerOf, all, request.Text), request).choose()
		if err := rows.Add(piece{Timeline: t}); err != nil || len(wanted) == 0 {
			return err
		}
		for e := range all {
			if step, ok := wanted[e.Order]; ok {
				if err := rows.Add(piece{Step: step, Event: e}); err != nil || len(wanted) == 1 {
					return err
				}
				delete(wanted, e.Order)
			}
		}
		return nil
	})
}

// searched returns the events in which to look for a text. An analyst finds none that only a credential holds.
func searched(ctx context.Context, maskerOf events.MaskerFunc, all iter.Seq[*contracts.Event], text string) iter.Seq[*contracts.Event] {
	if text == "" || !streams.Masked(ctx) {
		return all
	}
	lower := strings.ToLower(text)
	return func(yield func(*contracts.Event) bool) {
		for e := range all {
			if holds(e, lower) {
				masker, err := maskerOf()
				if err != nil {
					return // the answer's first row fails with it
				}
				e = events.Masked(masker, e)
			}
			if !yield(e) {
				return
			}
		}
	}
}
