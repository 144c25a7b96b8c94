package aggregates

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// pageRows is the most attempts in one page of the list, so that neither side holds a long list in memory at once.
const pageRows = 100

// maskedPageRows takes its place for an analyst. Masking a row may read the whole attempt, and the reader may want only the first few.
const maskedPageRows = 16

// eachPage reads the rows of some attempts, masks them, and passes them to add a page at a time.
func (ag *Aggregates) eachPage(ctx context.Context, views worker.Views, ids []string, add func([]*contracts.Attempt) error) error {
	size := pageRows
	if streams.Masked(ctx) {
		size = maskedPageRows
	}
	for some := range slices.Chunk(ids, size) {
		var rows []*contracts.Attempt
		for _, id := range some {
			row, _ := Attempt(views, id)
			rows = append(rows, &row)
		}
		if err := ag.events.MaskRows(ctx, views, rows); err != nil {
			return err
		}
		if err := add(rows); err != nil {
			return err
		}
	}
	return nil
}

func (ag *Aggregates) list(ctx context.Context, views worker.Views, request query.AttemptListRequest, add func(*query.AttemptPage) error) error {
	if request.Offset < 0 || request.Limit < 0 {
		return contracts.Usagef("an offset or a limit is not below zero")
	}
	set, err := ag.Select(views, request.Filter)
	if err != nil {
		return err
	}
	has, err := compileHaving(request.Having, views)
	if err != nil {
		return err
	}
	labels, extra, named := map[string]bool{}, map[string]bool{}, map[string]bool{}
	totals, flaggedTurns := newGroup(nil, scopeOf(false, request.Totals)), 0
	lower := strings.ToLower(request.Text)
	ids, err := sortedIDs(func(yield func(*attemptrow.Row) bool) {
		for row := range set {
			if !has.holds(row) {
				continue
			}
			if lower != "" && fieldsContain(row, lower, streams.Masked(ctx)) {
				named[row.ID] = true
			}
			for _, label := range row.Labels {
				labels[label.Key] = true
			}
			for _, name := range row.Extra {
				extra[name] = true
			}
			if has.flagged >= 0 {
				flaggedTurns += row.Tallies[has.flagged].Flagged
			}
			row = has.narrow(row)
			if totals.sumsOnly {
				totals.addAmounts(row, &row.Amounts)
			}
			yield(row)
		}
	}, request.Sort, request.Descending)
	if err != nil {
		return err
	}
	delete(labels, "model")
	page := &query.AttemptPage{Total: len(ids), Labels: slices.Sorted(maps.Keys(labels)), Extra: slices.Sorted(maps.Keys(extra))}
	if lower != "" {
		if ids, page.More, err = ag.firstMatches(ctx, views, ids, named, request); err != nil {
			return err
		}
		page.Total = len(ids)
	} else if totals.sumsOnly {
		page.Totals, page.FlaggedTurns = totals.finish(nil), flaggedTurns
	}
	ids = ids[min(request.Offset, len(ids)):]
	ids = ids[:min(cmp.Or(request.Limit, len(ids)), len(ids))]
	if len(ids) == 0 {
		return add(page)
	}
	return ag.eachPage(ctx, views, ids, func(rows []*contracts.Attempt) error {
		page.Rows = rows
		for _, row := range rows {
			if len(request.Only) > 0 {
				row.Observations = pick(row.Observations, request.Only)
			}
			if part := has.partOf(row.ID, totals.scope); part != nil {
				setLazily(&page.Parts, row.ID, part)
			}
		}
		err := add(page)
		page = &query.AttemptPage{}
		return err
	})
}

func pick(all map[string]contracts.Observation, names []string) map[string]contracts.Observation {
	picked := map[string]contracts.Observation{}
	for _, name := range names {
		if o, has := all[name]; has {
			picked[name] = o
		}
	}
	return picked
}

// partOf returns the totals of the chosen part of an attempt. It returns nil if that is all of it, or if no totals are wanted.
func (h *having) partOf(id string, s *scope) (part map[string]contracts.Observation) {
	if !s.sumsOnly {
		return nil
	}
	row, _ := attemptRows.Get(h.views[Name], id)
	row.ID = id
	narrowed := h.narrow(&row)
	if narrowed == &row {
		return nil
	}
	g := newGroup(nil, s)
	g.addAmounts(narrowed, &narrowed.Amounts)
	for name, total := range g.finish(nil).Observations {
		setLazily(&part, name, total.Observation)
	}
	return part
}

// fieldsContain reports whether one of a row's names holds a text. For a masked answer, that must be outside what is masked.
func fieldsContain(row *attemptrow.Row, lower string, masked bool) bool {
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), lower) }
	in := func(text string) bool { return holds(text) && (!masked || holds(new(secrets.Masker).Name(text))) }
	return strings.HasPrefix(row.ID, strings.ToUpper(lower)) ||
		slices.ContainsFunc([]string{row.Session, row.Project, row.Repository, row.Branch, row.Model, row.Study, row.Task, row.Condition}, in) ||
		slices.ContainsFunc(row.Labels, func(l attemptrow.Label) bool { return in(l.Value) })
}

// firstMatches returns the ids that are named or that a search finds, up to one more than the request's offset and limit need.
// It reports whether it stopped there.
func (ag *Aggregates) firstMatches(
	ctx context.Context, views worker.Views, ids []string, named map[string]bool, request query.AttemptListRequest,
) (found []string, more bool, err error) {
	matches := maps.Clone(named)
	err = ag.events.Search(ctx, views, ids, events.Search{
		Text: request.Text, FirstOnly: true,
		Hit: func(hit *query.SearchHit) error {
			matches[hit.Attempt] = true
			return nil
		},
		Searched: func(id string) error {
			if matches[id] {
				found = append(found, id)
			}
			more = request.Limit > 0 && len(found) > request.Offset+request.Limit
			if more {
				return events.ErrEnough
			}
			return nil
		},
	})
	// The rows are of many attempts, so the masker of the last hit does not apply to them.
	streams.MaskWith(ctx, func() (*secrets.Masker, error) { return new(secrets.Masker), nil })
	return found, more, err
}

// selectIDs returns the ids of the attempts that pass the filter, oldest first.
func (ag *Aggregates) selectIDs(views worker.Views, filter contracts.Filter) ([]string, error) {
	set, err := ag.Select(views, filter)
	if err != nil {
		return nil, err
	}
	return sortedIDs(set, "", false)
}

// sortedIDs reads the whole set, and returns its ids in the order of a key, and then of time and id.
func sortedIDs(set attemptrow.Set, by string, descending bool) ([]string, error) {
	type sortKey struct {
		value   attemptrow.Value
		started contracts.Time
		id      string
	}
	var sortKeys []sortKey
	key, byTime := attemptrow.KeyOf(by), by == "" || by == "started"
	named := byTime
	for row := range set {
		p := sortKey{started: row.Started, id: row.ID}
		if !byTime {
			text, has := key(row)
			p.value = attemptrow.ValueOf(by, text)
			named = named || has
		}
		sortKeys = append(sortKeys, p)
	}
	if !named && len(sortKeys) > 0 {
		return nil, attemptrow.UnknownKeyError(by, "sort", append(attemptrow.Fields(), "started"), nil)
	}
	slices.SortFunc(sortKeys, func(x, y sortKey) int {
		if descending && x.value.Null() == y.value.Null() {
			x, y = y, x
		}
		if order := cmp.Or(x.value.Compare(y.value), cmp.Compare(x.started, y.started)); order != 0 {
			return order
		}
		return strings.Compare(x.id, y.id)
	})
	ids := make([]string, len(sortKeys))
	for i := range sortKeys {
		ids[i] = sortKeys[i].id
	}
	return ids, nil
}
