package inspect

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Opened is what a name stands for. Exactly one field is set.
type Opened struct {
	Attempt *Overview
	Event   *Event
	Finding *Finding
}

// Event is an event in its context.
type Event struct {
	query.EventDetail `json:",inline"`
	AttemptTitle      string `json:"attemptTitle"`
}

// Finding is an assertion, by a rule or a judge, with its evidence.
type Finding struct {
	contracts.Assertion `json:",inline"`
	AttemptTitle        string `json:"attemptTitle"`
}

// Open gathers the attempt, the event or the finding that has a name. An event's id starts like its attempt's, so a name that fits
// an attempt means that attempt.
func Open(ctx context.Context, conn *nats.Conn, name string) (Opened, error) {
	overview, err := Summarize(ctx, conn, name)
	if !isMissing(err) {
		return Opened{Attempt: overview}, err
	}
	event, err := streams.One(ctx, conn, query.Event, name)
	if err != nil && !isMissing(err) {
		return Opened{}, err
	}
	lookup, err := streams.One(ctx, conn, query.LookUpAssertions, []string{name})
	if err != nil {
		return Opened{}, err
	}
	switch finding := lookup.Assertion; {
	case finding == nil && !lookup.Missing:
		return Opened{}, errors.New(lookup.Problem)
	case event != nil && finding != nil:
		return Opened{}, fmt.Errorf("%q is ambiguous: it could be the event %s or the finding %s; give more of the id", name, event.ID, finding.ID)
	case event != nil:
		row, err := streams.One(ctx, conn, query.Attempt, event.Attempt)
		return Opened{Event: &Event{*event, row.Title}}, err
	case finding != nil:
		row, err := streams.One(ctx, conn, query.Attempt, finding.Attempt)
		return Opened{Finding: &Finding{*finding, row.Title}}, err
	}
	return Opened{}, contracts.Missingf("no attempt, event or finding has the id %.60q; 'ebo attempts', 'ebo events' and 'ebo findings' list them", name)
}

func isMissing(err error) bool {
	_, missing := errors.AsType[contracts.MissingError](err)
	return missing
}
