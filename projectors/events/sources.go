package events

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// receiptsFor sums up the messages at the positions, source by source.
func receiptsFor(view store.Reader, positions []uint64) []*query.Receipt {
	var all []*query.Receipt
	bySource := map[string]*query.Receipt{}
	for _, position := range positions {
		one, found := receipts.Get(view, store.Number(position))
		if !found {
			continue
		}
		sum := bySource[one.Source]
		if sum == nil {
			s, _ := sources.Get(view, one.Source)
			sum = &query.Receipt{Source: one.Source, Path: s.name(), Torn: s.TornIn != "", Broken: s.broken()}
			bySource[one.Source], all = sum, append(all, sum)
		}
		sum.Records.Add(one.Records)
		for _, p := range one.Problems {
			sum.Problems, _ = withProblem(sum.Problems, p, 0)
		}
	}
	slices.SortStableFunc(all, func(x, y *query.Receipt) int { return strings.Compare(x.Path, y.Path) })
	return all
}

func (s *source) row(id string, attempts []string) contracts.Source {
	tail := s.Chain.Tail
	return contracts.Source{
		ID: id, Path: tail.Path, Harness: s.Harness, Attempts: attempts, Generation: tail.Generation, Bytes: tail.Size, SHA256: tail.SHA256,
		Records: s.Records, Subject: tail.Subject, Unchained: s.Chain.Unchained, Torn: s.TornIn != "", Broken: s.broken(), Problems: s.problems(),
	}
}

// sourceRows returns the row of each source's newest generation and of the earlier ones that count, by path.
func (ev *Events) sourceRows(views worker.Views, request query.SourcesRequest) (rows []contracts.Source) {
	view := views[Name]
	if request.Attempt != "" && !request.Replaced {
		if a := ev.Open(views, request.Attempt); a != nil {
			for _, g := range a.generations() {
				s := generationOf(view, g.source, g.number)
				rows = append(rows, s.row(g.source, []string{request.Attempt}))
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

func (ev *Events) allSourceRows(views worker.Views, replaced bool) (rows []contracts.Source) {
	view, attemptsOf, counting := views[Name], ev.attemptFinder(views), ev.earlierGenerations(views)
	for id, newest := range sources.Scan(view, "") {
		for number, sessions := range sessionsByGeneration(view, id) {
			if number == newest.Chain.Tail.Generation {
				rows = append(rows, newest.row(id, attemptsOf(sessions)))
			} else if replaced || counting[generation{id, number}] {
				s := generationOf(view, id, number)
				rows = append(rows, s.row(id, attemptsOf(sessions)))
			}
		}
	}
	return rows
}

// earlierGenerations returns those that count for some attempt, and are not their source's newest.
func (ev *Events) earlierGenerations(views worker.Views) map[generation]bool {
	view, opened, counting := views[Name], map[string]bool{}, map[generation]bool{}
	for key := range formerMembers.Keys(view, "") {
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
			if _, ended := generations.Get(view, generationKey(g.source, g.number)); ended {
				counting[g] = true
			}
		}
	}
	return counting
}

// generationSize returns how many bytes one generation of a source has.
func generationSize(view store.Reader, source string, generation int) (size int64) {
	for key := range chunks.Keys(view, generationKey(source, generation)) {
		size = int64(store.NumberIn(key))
	}
	return size
}

// copyBytes reads cited bytes from the log, and passes them on in pieces.
func (ev *Events) copyBytes(ctx context.Context, view store.Reader, cite contracts.Citation, write func([]byte) error) error {
	var buf []byte
	prefix, at, end := generationKey(cite.Source, cite.Generation), cite.Offset, cite.Offset+cite.Length
	for key, c := range chunks.ScanFrom(view, prefix, prefix+store.Number(at+1)) {
		if at >= end {
			break
		}
		chunkEnd := int64(store.NumberIn(key))
		piece := ev.torn.take(c.Position, chunkEnd-at)
		if piece == nil {
			m, err := ev.log.Get(ctx, c.Position)
			if err != nil {
				return err
			}
			if buf, err = m.Bytes(buf[:0]); err != nil || c.Offset+int64(len(buf)) != chunkEnd {
				return fmt.Errorf("the message at position %d is not as it was read; run 'ebo verify'", c.Position)
			}
			piece = buf[at-c.Offset:]
		}
		piece = piece[:min(end, chunkEnd)-at]
		if err := write(piece); err != nil {
			return err
		}
		at += int64(len(piece))
	}
	if err := view.Err(); err != nil || at >= end {
		return err
	}
	return fmt.Errorf("generation %d of the source %s ends before byte %d", cite.Generation, cite.Source, end)
}
