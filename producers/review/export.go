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

// Row is a decision with its assertion, or a queue item that has no decision yet.
type Row struct {
	contracts.Decision `json:",inline"`
	// About is the assertion, or nil if it no longer exists.
	About *contracts.Assertion `json:"about"`
	// Record identifies a decision in the log, so that importing an old sheet again does not undo a later decision.
	Record string `json:"record,omitzero"`
}

func recordID(d contracts.Decision) string {
	return contracts.DeriveID("decision", d.Assertion, d.Reviewer, strconv.FormatInt(int64(d.Time), 10))
}

// Export returns all decisions, oldest first for each attempt, followed by the queue's items that have none. If a reviewer
// is named, it instead returns one row for each item, with only that reviewer's decision. Names, unless empty, limits the
// rows to those rules and rubrics.
func (c Client) Export(ctx context.Context, queue []contracts.ReviewItem, reviewer string, names []string) (rows []Row, err error) {
	if reviewer != "" {
		reviewer, err = NormalizeReviewer(reviewer)
	} else {
		rows, err = c.decisionRows(ctx, names)
	}
	if err != nil {
		return nil, err
	}
	for _, item := range queue {
		a := *item.Assertion
		row := Row{Decision: contracts.Decision{Assertion: a.ID, Attempt: a.Attempt, Reviewer: reviewer}, About: &a}
		if own := a.Decisions.Of(reviewer); own != nil {
			row.Decision = *own
			row.Record = recordID(*own)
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

func (c Client) decisionRows(ctx context.Context, names []string) (rows []Row, err error) {
	history, err := streams.All(ctx, c.Conn, query.Decisions, contracts.Filter{})
	if err != nil {
		return nil, err
	}
	found, err := c.lookUp(ctx, history)
	for i, lookup := range found {
		if a := lookup.Assertion; len(names) == 0 || a != nil && slices.Contains(names, a.Author().Name()) {
			rows = append(rows, Row{history[i], a, recordID(history[i])})
		}
	}
	return rows, err
}

// lookUp returns the assertion of each decision.
func (c Client) lookUp(ctx context.Context, decisions []contracts.Decision) (all []contracts.Lookup, err error) {
	const perRequest = 2000
	for batch := range slices.Chunk(decisions, perRequest) {
		names := make([]string, len(batch))
		for i, d := range batch {
			names[i] = contracts.Clip(d.Assertion, 64)
		}
		found, err := streams.All(ctx, c.Conn, query.LookUpAssertions, names)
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
		a := row.About
		evidence := []string{}
		when := ""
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
		const maxCellBytes = 16 << 10
		_ = w.Write(row.Assertion, row.Attempt, a.Author().String(), contracts.Clip(strings.Join(evidence, "\n"), maxCellBytes), string(a.Assessment),
			contracts.Clip(a.Rationale, maxCellBytes), contracts.Clip(a.Alternative, maxCellBytes),
			row.Decision.Decision, row.Reviewer, row.Note, string(row.Assessment), map[bool]string{true: "true"}[row.Adjudication], when, row.Record)
	}
	return w.Flush()
}
