package atlas

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// maxStudiesTried limits the studies, and the revisions of one, that are searched for two conditions.
const maxStudiesTried = 10

// filteredFacets returns the values of the attempts that pass the page's filters.
func (pc *pageContext) filteredFacets() ([]query.Facet, error) {
	filter, err := pc.filter()
	if err != nil {
		return nil, err
	}
	return cached(pc, "facets", filter, func() ([]query.Facet, error) { return streams.All(pc.ctx, pc.conn, query.Facets, filter) })
}

// withOwnParams returns a copy whose parameters can be changed without changing the page's links.
func (pc *pageContext) withOwnParams() *pageContext {
	own := *pc
	own.params = maps.Clone(pc.params)
	return &own
}

func valuesOf(facets []query.Facet, key string) []query.FacetValue {
	if i := slices.IndexFunc(facets, func(f query.Facet) bool { return f.Key == key }); i >= 0 {
		return facets[i].Values
	}
	return nil
}

// suggestSides takes the first two values of the first key in which the filtered attempts differ.
func (p *comparePage) suggestSides() error {
	// The conditions of different studies have nothing to do with each other, and nor need those of different revisions.
	for _, key := range []string{"study", study.LabelRevision} {
		if err := p.narrowToOne(key); err != nil {
			return err
		}
	}
	for _, key := range []string{"condition", "model", "harness", "version", "repository", "project"} {
		values := valuesOf(p.Facets, key)
		if len(values) < 2 {
			continue
		}
		p.Form.params.Set("left", key+"="+min(values[0].Value, values[1].Value))
		p.Form.params.Set("right", key+"="+max(values[0].Value, values[1].Value))
		if key == "condition" && len(valuesOf(p.Facets, "task")) > 0 {
			p.Form.params.Set("match", "task")
		}
		p.Suggested = true
		break
	}
	return nil
}

// narrowToOne adds a filter for the commonest value of a key that has two conditions, if the key has several values.
func (p *comparePage) narrowToOne(key string) error {
	values := valuesOf(p.Facets, key)
	if len(values) < 2 {
		return nil
	}
	for _, value := range values[:min(len(values), maxStudiesTried)] {
		form := p.Form.withOwnParams()
		name, text := filterParam(key, value.Value)
		// Several values of one key select any of them, so the earlier ones must go.
		form.params[name] = append(slices.DeleteFunc(slices.Clone(form.params[name]), func(other string) bool {
			return name == key || strings.HasPrefix(other, key+"=")
		}), text)
		facets, err := form.filteredFacets()
		if err != nil {
			return err
		}
		if len(valuesOf(facets, "condition")) > 1 {
			p.Form, p.Facets = form, facets
			p.NarrowedTo = append(p.NarrowedTo, nameValue{key, value.Value})
			break
		}
	}
	return nil
}
