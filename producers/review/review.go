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

// Omitted names the parts of a decision that were left out, as opposed to given as empty. If a reviewer makes the same decision
// again, these stay as they were.
type Omitted struct{ Note, Assessment bool }

// fill completes a decision from the earlier one that it would supersede, which may be nil.
func (o Omitted) fill(d contracts.Decision, earlier *contracts.Decision) contracts.Decision {
	if earlier == nil || earlier.Decision != d.Decision {
		return d
	}
	if o.Note {
		d.Note = earlier.Note
	}
	if o.Assessment {
		d.Assessment = earlier.Assessment
	}
	return d
}

// Decided is an assertion as it stands after a decision.
type Decided struct {
	*contracts.Assertion `json:",inline"`
	// Replaced is the reviewer's earlier decision, if it was another.
	Replaced *contracts.Decision `json:"-"`
}

// Decide records a decision, whose Assertion may be an id's prefix. A decision that repeats the reviewer's current one is not recorded.
func (c Client) Decide(ctx context.Context, d contracts.Decision, omitted Omitted) (Decided, error) {
	found, err := streams.One(ctx, c.Conn, query.LookUpAssertions, []string{d.Assertion})
	if err != nil {
		return Decided{}, err
	}
	if d, err = validateAndFill(d, omitted, found); err != nil {
		return Decided{}, err
	}
	a := found.Assertion
	earlier := superseded(a, d)
	if !apply(a, d) {
		return Decided{Assertion: a}, nil
	}
	return Decided{a, earlier}, c.record(ctx, d)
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

// validateAndFill validates a decision against its assertion, and fills in the fields that come from the assertion, from the
// reviewer's earlier decision and from the clock.
func validateAndFill(d contracts.Decision, omitted Omitted, found contracts.Lookup) (_ contracts.Decision, err error) {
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
	return omitted.fill(d, superseded(a, d)), nil
}

// superseded returns the same reviewer's decision that a new one would take the place of, or nil.
func superseded(a *contracts.Assertion, d contracts.Decision) *contracts.Decision {
	if !d.Adjudication {
		return a.Decisions.Of(d.Reviewer)
	}
	if last := &a.Decisions[len(a.Decisions)-1]; last.Adjudication && last.By(d.Reviewer) {
		return last
	}
	return nil
}

// apply updates an assertion with a decision, and reports whether the assertion changed.
func apply(a *contracts.Assertion, d contracts.Decision) bool {
	earlier := superseded(a, d)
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
		d.Decision == earlier.Decision && d.Assessment == earlier.Assessment && d.Note == earlier.Note
}

func (c Client) record(ctx context.Context, d contracts.Decision) error {
	return streams.Append(ctx, c.Log, contracts.FactDecision, d.Attempt, d)
}
