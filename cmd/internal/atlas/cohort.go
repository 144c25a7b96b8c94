package atlas

import (
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

func isField(name string) bool { return slices.Contains(projectors.Fields(), name) }

// isFilter reports whether a parameter is one of those that choose the cohort.
func isFilter(name string) bool {
	return isField(name) || slices.Contains([]string{"where", "finding", "since", "until"}, name)
}

// term returns the parameter that asks for a key's value.
func term(key, value string) (name, text string) {
	if isField(key) {
		return key, value
	}
	return "where", key + "=" + value
}

// keyValues reads a parameter whose values are KEY=VALUE.
func (v *visit) keyValues(name string) (map[string][]string, error) {
	all := map[string][]string{}
	for _, text := range v.params[name] {
		key, value, found := strings.Cut(text, "=")
		if key = strings.TrimSpace(key); !found || key == "" {
			return nil, contracts.Usagef("write %s as KEY=VALUE", name)
		}
		all[key] = append(all[key], strings.TrimSpace(value))
	}
	return all, nil
}

// time reads a parameter that is a time. It is zero if the parameter is missing.
func (v *visit) time(name string) (contracts.Time, error) {
	if !v.params.Has(name) {
		return 0, nil
	}
	return v.atlas.ParseBound(v.Get(name), name == "until")
}

func (v *visit) filter() (f contracts.Filter, err error) {
	if f.Where, err = v.keyValues("where"); err != nil {
		return f, err
	}
	for _, name := range projectors.Fields() {
		if v.params.Has(name) {
			f.Where[name] = append(f.Where[name], v.params[name]...)
		}
	}
	f.Findings = v.params["finding"]
	if f.Since, err = v.time("since"); err == nil {
		f.Until, err = v.time("until")
	}
	return f, err
}

// filters is the bar that changes the cohort.
type filters struct {
	// More are the menus that have no room of their own.
	Menus, More []menu
	Chosen      []choice
	Clear       string
	// Stored is set if the log has any attempt.
	Stored bool
}

type menu struct {
	Name    string
	Choices []choice
	On      bool
}

// choice is a link that turns a filter on, or off if it is on.
type choice struct {
	Name, Value, Href string
	Attempts          int
	On                bool
}

func (v *visit) toggle(name, value string) choice {
	params, on := maps.Clone(v.params), slices.Contains(v.params[name], value)
	if params[name] = slices.DeleteFunc(slices.Clone(params[name]), func(other string) bool { return other == value }); !on {
		params.Add(name, value)
	}
	return choice{Name: name, Value: value, On: on, Href: address(v.request.URL.Path, params, "page", "")}
}

// chipNames says what the parameters mean that narrow a page, where their names do not.
var chipNames = map[string]string{
	"where": "", "q": "search", "started": "started", "active": "active", "tool": "called", "failed": "failed a call of", "lacking": "unknown or partial",
	"adverse": "adverse for", "review": "review",
}

func (v *visit) filters() (*filters, error) {
	if v.api {
		return nil, nil
	}
	facets, err := v.facets()
	return v.filtersOf(facets), err
}

func (v *visit) filtersOf(facets []query.Facet) *filters {
	f, cleared := &filters{Stored: len(facets) > 0}, []string{}
	for _, p := range v.Except() {
		if meaning, narrows := chipNames[p.Name]; narrows || isFilter(p.Name) {
			chip := v.toggle(p.Name, p.Value)
			if narrows {
				chip.Name = meaning
			}
			if chip.Value == "null" {
				chip.Value = "unknown"
			}
			chip.Value = strings.Join(slices.Compact(strings.Split(chip.Value, "..")), "..")
			f.Chosen, cleared = append(f.Chosen, chip), append(cleared, p.Name, "")
		}
	}
	f.Clear = v.With(cleared...)
	for _, facet := range facets {
		m := menu{Name: facet.Key}
		for _, value := range facet.Values {
			c := v.toggle(term(facet.Key, value.Value))
			// The counts are of all attempts, and would mislead beside another filter.
			if c.Value, m.On = value.Value, m.On || c.On; len(f.Chosen) == 0 {
				c.Attempts = value.Attempts
			}
			m.Choices = append(m.Choices, c)
		}
		if slices.Contains([]string{"harness", "model", "project", "study", "state"}, facet.Key) {
			f.Menus = append(f.Menus, m)
		} else {
			f.More = append(f.More, m)
		}
	}
	findings := menu{Name: "finding", On: v.params.Has("finding")}
	for _, rule := range projectors.Rules() {
		findings.Choices = append(findings.Choices, v.toggle("finding", rule.ID))
	}
	f.Menus = append(f.Menus, findings)
	return f
}
