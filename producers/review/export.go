package review

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/sheet"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Row is a decision with what it is about, or an item that awaits one.
type Row struct {
	contracts.Decision `json:",inline"`
	// About is nil if the assertion has gone since.
	About *contracts.Assertion `json:"about"`
	// Record names a decision that the log holds, so that reading an old sheet back undoes no later one.
	Record string `json:"record,omitzero"`
}

func recordOf(d contracts.Decision) string {
	return contracts.DeriveID("decision", d.Assertion, d.Reviewer, strconv.FormatInt(int64(d.Time), 10))
}

// Export returns all decisions, oldest first for each attempt, and then the queue's items that
// have none. For a reviewer it returns a row for each item, with only that reviewer's decision.
// Names, if any, are the rules and rubrics to keep to.
func (desk Client) Export(ctx context.Context, queue []contracts.ReviewItem, reviewer string, names []string) (rows []Row, err error) {
	if reviewer != "" {
		reviewer, err = NormalizeReviewer(reviewer)
	} else {
		rows, err = desk.decided(ctx, names)
	}
	if err != nil {
		return nil, err
	}
	for _, item := range queue {
		a := *item.Assertion
		row := Row{Decision: contracts.Decision{Assertion: a.ID, Attempt: a.Attempt, Reviewer: reviewer}, About: &a}
		if own := a.Decisions.Of(reviewer); own != nil {
			row.Decision, row.Record = *own, recordOf(*own)
		}
		if reviewer != "" {
			a.Review, a.Decisions = "", nil
		}
		if len(a.Decisions) == 0 {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (desk Client) decided(ctx context.Context, names []string) (rows []Row, err error) {
	history, err := streams.All(ctx, desk.Conn, query.Decisions, contracts.Filter{})
	if err != nil {
		return nil, err
	}
	found, err := desk.lookUp(ctx, history)
	for i, lookup := range found {
		if a := lookup.Assertion; len(names) == 0 || a != nil && slices.Contains(names, a.Author().Name()) {
			rows = append(rows, Row{history[i], a, recordOf(history[i])})
		}
	}
	return rows, err
}

// lookUp returns what each decision is about.
func (desk Client) lookUp(ctx context.Context, decisions []contracts.Decision) (all []contracts.Lookup, err error) {
	const perRequest = 2000
	for some := range slices.Chunk(decisions, perRequest) {
		names := make([]string, len(some))
		for i, d := range some {
			names[i] = contracts.Clip(d.Assertion, 64)
		}
		found, err := streams.All(ctx, desk.Conn, query.LookUpAssertions, names)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// WriteSheet writes rows as CSV, which [Client.Import] reads.
func WriteSheet(out io.Writer, rows []Row) error {
	w := sheet.NewWriter(out)
	_ = w.Write("assertion", "attempt", "by", "evidence", "claim", "rationale", "alternative",
		"decision", "reviewer", "note", "instead", "adjudication", "time", "record")
	for _, row := range rows {
		a, evidence, when := row.About, []string{}, ""
		if a == nil {
			a = &contracts.Assertion{Rule: "(gone)"}
		}
		for _, cited := range a.Evidence {
			evidence = append(evidence, cited.Role+": "+cited.Excerpt)
		}
		if row.Time != 0 {
			when = row.Time.UTC().Format(time.RFC3339)
		}
		// A spreadsheet's cell holds 32,767 characters.
		const longest = 16 << 10
		_ = w.Write(row.Assertion, row.Attempt, a.Author().String(), contracts.Clip(strings.Join(evidence, "\n"), longest), string(a.Assessment),
			contracts.Clip(a.Rationale, longest), contracts.Clip(a.Alternative, longest),
			row.Decision.Decision, row.Reviewer, row.Note, string(row.Assessment), map[bool]string{true: "true"}[row.Adjudication], when, row.Record)
	}
	return w.Flush()
}
