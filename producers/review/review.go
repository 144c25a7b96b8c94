// Package review records what people decide about assertions. Decisions are only ever
// added: what a later one supersedes stays in the log.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/nats-io/nats.go"
	"golang.org/x/text/unicode/norm"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// The limits of a decision, in bytes.
const (
	maxReviewerBytes = 200
	maxNoteBytes     = 16 << 10
)

// Client records and reads decisions and samples.
type Client struct {
	Conn *nats.Conn
	// Log may be nil for a client that only reads.
	Log *streams.Log
}

// Decide records a decision, whose Assertion may be an id's prefix, and returns the updated assertion. A decision that
// repeats the reviewer's current one is not recorded.
func (c Client) Decide(ctx context.Context, d contracts.Decision) (*contracts.Assertion, error) {
	found, err := streams.One(ctx, c.Conn, query.LookUpAssertions, []string{d.Assertion})
	if err != nil {
		return nil, err
	}
	if d, err = validateAndFill(d, found); err != nil {
		return nil, err
	}
	if apply(found.Assertion, d) {
		err = c.record(ctx, d)
	}
	return found.Assertion, err
}

// NormalizeReviewer validates a reviewer's name, and returns it in the form in which it is recorded.
func NormalizeReviewer(name string) (string, error) {
	name = norm.NFC.String(strings.Join(strings.Fields(name), " "))
	switch {
	case name == "":
		return "", contracts.Usagef("the decision needs a reviewer; give --reviewer NAME")
	case len(name) > maxReviewerBytes || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || r == unicode.ReplacementChar }):
		return "", contracts.Usagef("a reviewer's name is plain text of up to %d bytes", maxReviewerBytes)
	}
	return name, nil
}

// validateAndFill validates a decision against its assertion, and fills in the fields that come from the assertion and the clock.
func validateAndFill(d contracts.Decision, found contracts.Lookup) (_ contracts.Decision, err error) {
	// Normalize the note to the form in which it would come back from a sheet, so that importing the sheet changes nothing.
	d.Note = norm.NFC.String(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(strings.TrimSpace(d.Note), "\uFFFD")))
	d.Reviewer, err = NormalizeReviewer(d.Reviewer)
	a := found.Assertion
	isAdjudication := func(d contracts.Decision) bool { return d.Adjudication }
	switch {
	case !slices.Contains(contracts.Decisions(), d.Decision):
		return d, contracts.Usagef("the decision %.40q is not one of %s", d.Decision, strings.Join(contracts.Decisions(), ", "))
	case err != nil:
		return d, err
	case len(d.Note) > maxNoteBytes:
		return d, contracts.Usagef("the note is longer than the limit of %d KiB", maxNoteBytes>>10)
	case a == nil:
		return d, errors.New(found.Problem)
	case d.Assessment != "" && !slices.Contains(contracts.Assessments(), d.Assessment):
		return d, contracts.Usagef("the assessment %.40q is not one of %v", d.Assessment, contracts.Assessments())
	case d.Assessment != "" && (a.Kind != contracts.AssertionJudge || d.Decision != contracts.ReviewRejected || d.Assessment == a.Assessment):
		return d, contracts.Usagef("an assessment says what a judge should have said instead, so it goes only with rejecting a proposal that has another")
	case d.Adjudication && a.Review != contracts.ReviewDisputed && !slices.ContainsFunc(a.Decisions, isAdjudication):
		return d, fmt.Errorf("the assertion is %s, not disputed; 'ebo review add' records a decision", a.Review)
	}
	d.Assertion = a.ID
	d.Attempt = a.Attempt
	d.Time = contracts.TimeOf(time.Now())
	d.Rule, d.Version = a.Rule, a.Version
	return d, nil
}

// apply updates an assertion with a decision, and reports whether the assertion changed.
func apply(a *contracts.Assertion, d contracts.Decision) bool {
	earlier := a.Decisions.Of(d.Reviewer)
	if d.Adjudication {
		earlier = &a.Decisions[len(a.Decisions)-1]
		if !earlier.Adjudication || !earlier.By(d.Reviewer) {
			earlier = nil
		}
	}
	if earlier != nil && repeats(d, *earlier) {
		return false
	}
	a.Decisions = a.Decisions.With(d)
	a.Review = a.Decisions.Review()
	return true
}

// repeats reports whether a decision adds nothing to an earlier one.
func repeats(d, earlier contracts.Decision) bool {
	return d.By(earlier.Reviewer) && d.Adjudication == earlier.Adjudication &&
		d.Decision == earlier.Decision && d.Assessment == earlier.Assessment && (d.Note == "" || d.Note == earlier.Note)
}

func (c Client) record(ctx context.Context, d contracts.Decision) error {
	return streams.Append(ctx, c.Log, contracts.FactDecision, d.Attempt, d)
}

// SaveSample stores a sample, which makes it the current one for its rules and rubrics.
func (c Client) SaveSample(ctx context.Context, sample *contracts.Sample) error {
	return streams.Decide(ctx, c.Log, contracts.FactSample, contracts.GlobalKey, func(last *streams.Message) (*contracts.Sample, error) {
		if latest, _ := streams.Fact(last, contracts.FactSample); latest.ID == sample.ID {
			return nil, nil
		}
		return sample, nil
	})
}

// Pending returns the items that a reviewer has yet to decide, in their order.
func Pending(queue []contracts.ReviewItem, reviewer string) []contracts.ReviewItem {
	return slices.DeleteFunc(slices.Clone(queue), func(item contracts.ReviewItem) bool { return item.Assertion.Decisions.Of(reviewer) != nil })
}
