package atlas

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
)

func isField(name string) bool { return slices.Contains(projectors.Fields(), name) }

// isFilter reports whether a parameter is one of those that select attempts on every page.
func isFilter(name string) bool {
	return slices.Contains(projectors.FilterKeys(), name) || slices.Contains([]string{"where", "finding", "since", "until"}, name)
}

// filterParam returns the parameter that selects the attempts in which a key has a value.
func filterParam(key, value string) (name, text string) {
	if isField(key) {
		return key, value
	}
	return "where", key + "=" + value
}

// narrow changes filters so that a key has one value. Further values of a key would select more attempts, and not fewer.
func narrow(params url.Values, key, value string) {
	params["where"] = slices.DeleteFunc(slices.Clone(params["where"]), func(condition string) bool { return strings.HasPrefix(condition, key+"=") })
	if isField(key) {
		params.Set(key, value)
	} else {
		params.Add(filterParam(key, value))
	}
}

// keyValues parses a parameter whose values are KEY=VALUE, or thresholds.
func (pc *pageContext) keyValues(name string) (map[string][]string, error) {
	all := map[string][]string{}
	for _, text := range pc.params[name] {
		if err := contracts.AddCondition(all, text); err != nil {
			return nil, contracts.Usagef("%.60q is not a condition; %v", text, err)
		}
	}
	return all, nil
}

// timeParam parses a parameter that is a time. It returns zero if the parameter is missing.
func (pc *pageContext) timeParam(name string) (contracts.Time, error) {
	if !pc.params.Has(name) {
		return 0, nil
	}
	return pc.atlas.ParseBound(pc.Param(name), name == "until")
}

func (pc *pageContext) filter() (f contracts.Filter, err error) {
	if f.Where, err = pc.keyValues("where"); err != nil {
		return f, err
	}
	for _, name := range projectors.FilterKeys() {
		if pc.params.Has(name) {
			f.Where[name] = append(f.Where[name], pc.params[name]...)
		}
	}
	f.Zone = pc.atlas.Zone
	f.Findings = pc.params["finding"]
	f.Since, err = pc.timeParam("since")
	if err == nil {
		f.Until, err = pc.timeParam("until")
	}
	return f, err
}

// filterBar is the row of menus and chips that selects attempts.
type filterBar struct {
	// Menus are shown in the bar, and More are grouped under its "More" menu.
	Menus, More []menu
	Active      []choice
	Clear       string
	// HasAttempts is set if the log has any attempt.
	HasAttempts bool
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

func (pc *pageContext) toggle(name, value string) choice {
	params, on := maps.Clone(pc.params), slices.Contains(pc.params[name], value)
	params[name] = slices.DeleteFunc(slices.Clone(params[name]), func(other string) bool { return other == value })
	if !on {
		params.Add(name, value)
	}
	return choice{Name: name, Value: value, On: on, Href: buildURL(pc.httpRequest.URL.Path, params, "page", "")}
}

// chipNames gives the chip's label for "where", and for each parameter that narrows a list without being a filter.
var chipNames = map[string]string{
	"where": "", "q": "search", "started": "started", "active": "active", "tool": "called", "failed": "failed a call of", "lacking": "unknown or partial",
	"adverse": "adverse for", "review": "review", "used": "used", "flagged": "flagged for", "attempts": "of each run, the", "verifier": "verifier",
}

func (pc *pageContext) filterBar() (*filterBar, error) {
	if pc.api {
		return nil, nil
	}
	facets, err := pc.facets()
	return pc.filterBarOf(facets), err
}

func (pc *pageContext) filterBarOf(facets []query.Facet) *filterBar {
	f := &filterBar{HasAttempts: len(facets) > 0}
	cleared := []string{}
	for _, p := range pc.ParamsExcept() {
		label, labelled := chipNames[p.Name]
		// Other pages have parameters of the same names as the list's.
		if labelled && pc.Section == "Attempts" || isFilter(p.Name) {
			chip := pc.toggle(p.Name, p.Value)
			if labelled {
				chip.Name = label
			}
			if chip.Value == "null" {
				chip.Value = "unknown"
			}
			chip.Value = strings.Join(slices.Compact(strings.Split(chip.Value, "..")), "..")
			f.Active = append(f.Active, chip)
			cleared = append(cleared, p.Name, "")
		}
	}
	f.Clear = pc.URLWith(cleared...)
	for _, facet := range facets {
		m := menu{Name: facet.Key}
		for _, value := range facet.Values {
			c := pc.toggle(filterParam(facet.Key, value.Value))
			c.Value = value.Value
			m.On = m.On || c.On
			// The counts are of all attempts, so they would be misleading while any filter is active.
			if len(f.Active) == 0 {
				c.Attempts = value.Attempts
			}
			m.Choices = append(m.Choices, c)
		}
		if slices.Contains([]string{"harness", "model", "repository", "study", "state"}, facet.Key) {
			f.Menus = append(f.Menus, m)
		} else {
			f.More = append(f.More, m)
		}
	}
	findings := menu{Name: "finding", On: pc.params.Has("finding")}
	for _, rule := range projectors.Rules() {
		findings.Choices = append(findings.Choices, pc.toggle("finding", rule.ID))
	}
	f.Menus = append(f.Menus, findings)
	return f
}
