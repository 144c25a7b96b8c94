package aggregates

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// The most labels that an answer lists, and the most values that it lists for each key.
const facetLabels, facetValues = 12, 100

var facetFields = []string{"harness", "model", "repository", "project", "branch", "version", "study", "task", "condition", "state", "qualification", "verified"}

// facets returns the fields that have any value, followed by the first labels in the order of their names.
func facets(set attemptrow.Set) (all []query.Facet) {
	keys, counts := attemptrow.KeysOf(facetFields), map[string]map[string]int{}
	count := func(key, value string) {
		if counts[key] == nil {
			counts[key] = map[string]int{}
		}
		counts[key][value]++
	}
	// A filter by the price table's name for a model also selects the attempts that record it under another.
	listed := map[string]int{}
	for row := range set {
		if row.ListedModel != "" {
			listed[row.ListedModel]++
		}
		for i, key := range keys {
			if value, _ := key(row); value != "" {
				count(facetFields[i], value)
			}
		}
		for _, label := range row.Labels {
			if !slices.Contains(facetFields, label.Key) {
				count(label.Key, label.Value)
			}
		}
	}
	for model := range counts["model"] {
		counts["model"][model] += listed[model]
	}
	labels := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(key string) bool { return slices.Contains(facetFields, key) })
	for _, key := range slices.Concat(facetFields, labels[:min(len(labels), facetLabels)]) {
		var values []query.FacetValue
		for value, attempts := range counts[key] {
			values = append(values, query.FacetValue{Value: value, Attempts: attempts})
		}
		slices.SortFunc(values, func(x, y query.FacetValue) int { return cmp.Or(y.Attempts-x.Attempts, cmp.Compare(x.Value, y.Value)) })
		values = values[:min(len(values), facetValues)]
		if key == "version" {
			slices.SortStableFunc(values, func(x, y query.FacetValue) int {
				return attemptrow.ValueOf(key, y.Value).Compare(attemptrow.ValueOf(key, x.Value))
			})
		}
		if len(values) > 0 {
			all = append(all, query.Facet{Key: key, Values: values})
		}
	}
	return all
}
