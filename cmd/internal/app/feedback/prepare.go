package feedback

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle/scrub"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// Prepare drafts the issue about the assertion whose id starts with name. The owner may be empty.
// It fails if the scrubber finds anything sensitive in the finished draft.
func Prepare(ctx context.Context, conn *nats.Conn, name string, owner Owner, s *scrub.Scrubber) (*Draft, error) {
	in, err := gather(ctx, conn, name)
	if err != nil {
		return nil, err
	}
	in.Owner = owner
	in.Name = publicName(s)
	if in.Attempt.Project != nil {
		s.Learn(*in.Attempt.Project)
	}
	if err := s.LearnAttempt(streams.Ask(ctx, conn, query.Export, export.TextsOf(in.Attempt.ID))); err != nil {
		return nil, err
	}
	draft, err := newDraft(in)
	if err != nil {
		return nil, err
	}
	if kind, line := s.Locate(draft.Title + "\n\n" + draft.Markdown); kind != "" {
		return nil, fmt.Errorf("there is no draft, as its line %d would hold %s", line, kind.Phrase())
	}
	return draft, nil
}

// gather asks for an assertion, its attempt and the events that it cites.
func gather(ctx context.Context, conn *nats.Conn, name string) (input, error) {
	found, err := streams.One(ctx, conn, query.LookUpAssertions, []string{name})
	if err != nil {
		return input{}, err
	}
	if found.Assertion == nil {
		return input{}, errors.New(found.Problem)
	}
	detail, err := streams.One(ctx, conn, query.Attempt, found.Assertion.Attempt)
	if err != nil {
		return input{}, err
	}
	in := input{Assertion: found.Assertion, Attempt: &detail.Attempt}
	for _, rule := range projectors.Rules() {
		if rule.ID == in.Assertion.Rule {
			in.Rule = rule
		}
	}
	if len(in.Assertion.Citations) > 0 {
		cited := query.EventsRequest{Filter: contracts.Filter{Attempt: detail.ID}, IDs: in.Assertion.Citations}
		in.Events, err = streams.All(ctx, conn, query.Events, cited)
	}
	return in, err
}
