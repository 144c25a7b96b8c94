package aggregates

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// pageRows keeps a page well within one message.
const pageRows = 100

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
	labels, extra, named, lower := map[string]bool{}, map[string]bool{}, map[string]bool{}, strings.ToLower(request.Text)
	ids, err := sorted(func(yield func(*attemptrow.Row) bool) {
		for b := range set {
			if !has(b) {
				continue
			}
			if lower != "" && isNamed(b, lower) {
				named[b.ID] = true
			}
			for _, label := range b.Labels {
				labels[label.Key] = true
			}
			for _, name := range b.Extra {
				extra[name] = true
			}
			yield(b)
		}
	}, request.Sort, request.Descending)
	if err != nil {
		return err
	}
	delete(labels, "model")
	page := &query.AttemptPage{Total: len(ids), Labels: slices.Sorted(maps.Keys(labels)), Extra: slices.Sorted(maps.Keys(extra))}
	if lower != "" {
		holds := ag.events.SearchMatcher(ctx, views, request.Text)
		ids, page.More = first(ids, request, func(id string) bool { return named[id] || holds(id) })
		page.Total = len(ids)
	}
	ids = ids[min(request.Offset, len(ids)):]
	for _, id := range ids[:min(cmp.Or(request.Limit, len(ids)), len(ids))] {
		if len(page.Rows) == pageRows {
			if err := add(page); err != nil {
				return err
			}
			page = &query.AttemptPage{}
		}
		row, _ := Row(views, id)
		page.Rows = append(page.Rows, &row)
	}
	return add(page)
}

func isNamed(b *attemptrow.Row, lower string) bool {
	in := func(text string) bool { return strings.Contains(strings.ToLower(text), lower) }
	return strings.HasPrefix(b.ID, strings.ToUpper(lower)) || slices.ContainsFunc([]string{b.Session, b.Project, b.Model, b.Study, b.Task, b.Condition}, in) ||
		slices.ContainsFunc(b.Labels, func(l attemptrow.Label) bool { return in(l.Value) })
}

// first returns the ids that match, as far as the request's rows reach and one more, and whether it stopped there.
func first(ids []string, request query.AttemptListRequest, matches func(string) bool) (found []string, more bool) {
	for _, id := range ids {
		if !matches(id) {
			continue
		}
		if found = append(found, id); request.Limit > 0 && len(found) > request.Offset+request.Limit {
			return found, true
		}
	}
	return found, false
}

// ordered returns the attempts that pass the filter, oldest first.
func (ag *Aggregates) ordered(views worker.Views, filter contracts.Filter) ([]string, error) {
	set, err := ag.Select(views, filter)
	if err != nil {
		return nil, err
	}
	return sorted(set, "", false)
}

// sorted reads the whole set, and returns its ids in the order of a key, and then of time and id.
func sorted(set attemptrow.Set, by string, descending bool) ([]string, error) {
	type place struct {
		value   attemptrow.Value
		started contracts.Time
		id      string
	}
	var places []place
	key, byTime := attemptrow.KeyOf(by), by == "" || by == "started"
	named := byTime
	for b := range set {
		p := place{started: b.Started, id: b.ID}
		if !byTime {
			text, has := key(b)
			p.value, named = attemptrow.ValueOf(text), named || has
		}
		places = append(places, p)
	}
	if !named && len(places) > 0 {
		return nil, contracts.Usagef("no attempt has a field or label %q; sort by started, a label, an observation, or %s", by, strings.Join(attemptrow.Fields(), ", "))
	}
	slices.SortFunc(places, func(x, y place) int {
		if descending && x.value.Null() == y.value.Null() {
			x, y = y, x
		}
		if order := cmp.Or(x.value.Compare(y.value), cmp.Compare(x.started, y.started)); order != 0 {
			return order
		}
		return strings.Compare(x.id, y.id)
	})
	ids := make([]string, len(places))
	for i := range places {
		ids[i] = places[i].id
	}
	return ids, nil
}
