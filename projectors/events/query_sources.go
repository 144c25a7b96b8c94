package events

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// answerReceipts sums up the receipts of the messages at some positions, source by source.
func answerReceipts(_ context.Context, views worker.Views, positions []uint64, rows streams.Rows[*query.Receipt]) error {
	var totals []*query.Receipt
	bySource := map[string]*query.Receipt{}
	for _, position := range positions {
		receipt, found := receipts.Get(views[Name], store.Number(position))
		if !found {
			continue
		}
		total := bySource[receipt.Source]
		if total == nil {
			source, _ := sources.Get(views[Name], receipt.Source)
			total = &query.Receipt{Source: receipt.Source, Path: source.name(), Torn: source.TornSession != "", Broken: source.brokenReason()}
			bySource[receipt.Source] = total
			totals = append(totals, total)
		}
		total.Records.Add(receipt.Records)
		for _, p := range receipt.Problems {
			total.Problems, _ = withProblem(total.Problems, p, 0)
		}
	}
	slices.SortStableFunc(totals, func(x, y *query.Receipt) int { return strings.Compare(x.Path, y.Path) })
	return rows.AddAll(slices.Values(totals))
}

func (ev *Events) answerSources(_ context.Context, views worker.Views, request query.SourcesRequest, rows streams.Rows[contracts.Source]) error {
	if request.Attempt != "" {
		id, err := ev.Find(views, request.Attempt)
		if err != nil {
			return err
		}
		request.Attempt = id
	}
	return rows.AddAll(slices.Values(ev.sourceRows(views, request)))
}

func (s *sourceInfo) row(sourceID string, attemptIDs []string) contracts.Source {
	tail := s.Chain.Tail
	return contracts.Source{
		ID: sourceID, Path: tail.Path, Subject: tail.Subject, Harness: s.Harness, Attempts: attemptIDs,
		Generation: tail.Generation, Bytes: tail.Size, SHA256: tail.SHA256, Records: s.Records,
		Unchained: s.Chain.Unchained, Torn: s.TornSession != "", Broken: s.brokenReason(), Problems: s.problemsWithVersions(),
	}
}

// sourceRows returns a row for each requested generation, sorted by path.
func (ev *Events) sourceRows(views worker.Views, request query.SourcesRequest) (rows []contracts.Source) {
	if request.Attempt != "" && !request.Replaced {
		if a := ev.Open(views, request.Attempt); a != nil {
			for _, g := range a.generations() {
				source := generationInfo(views[Name], g.sourceID, g.number)
				rows = append(rows, source.row(g.sourceID, []string{request.Attempt}))
			}
		}
	} else {
		rows = slices.DeleteFunc(ev.allSourceRows(views, request.Replaced), func(row contracts.Source) bool {
			return request.Attempt != "" && !slices.Contains(row.Attempts, request.Attempt)
		})
	}
	slices.SortFunc(rows, func(x, y contracts.Source) int {
		return cmp.Or(strings.Compare(x.Path, y.Path), strings.Compare(x.Subject, y.Subject), cmp.Compare(x.Generation, y.Generation))
	})
	return rows
}

// allSourceRows returns the rows of each source's newest generation and of its earlier generations that count.
// With includeReplaced, it returns those of all generations.
func (ev *Events) allSourceRows(views worker.Views, includeReplaced bool) (rows []contracts.Source) {
	view := views[Name]
	attemptsOf := ev.attemptFinder(views)
	counted := ev.countedEndedGenerations(views)
	for id, newest := range sources.Scan(view, "") {
		for number, sessionIDs := range sessionsByGeneration(view, id) {
			if number == newest.Chain.Tail.Generation {
				rows = append(rows, newest.row(id, attemptsOf(sessionIDs)))
			} else if includeReplaced || counted[generationID{id, number}] {
				source := generationInfo(view, id, number)
				rows = append(rows, source.row(id, attemptsOf(sessionIDs)))
			}
		}
	}
	return rows
}

// countedEndedGenerations returns the generations that count for some attempt, although they are not their source's newest.
func (ev *Events) countedEndedGenerations(views worker.Views) map[generationID]bool {
	view := views[Name]
	opened, counted := map[string]bool{}, map[generationID]bool{}
	for key := range retainedSessions.Keys(view, "") {
		root := rootOf(view, key[idLength:])
		if opened[root] {
			continue
		}
		opened[root] = true
		a := ev.Open(views, root)
		if a == nil {
			continue
		}
		for _, g := range a.generations() {
			if g.ended(view) {
				counted[g] = true
			}
		}
	}
	return counted
}
