package atlas

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
)

// buildURL returns a path with query parameters. Each name and value in pairs replaces a parameter, and an empty value removes it.
func buildURL(path string, params url.Values, pairs ...string) string {
	changed := url.Values{}
	maps.Copy(changed, params)
	for pair := range slices.Chunk(pairs, 2) {
		changed.Set(pair[0], pair[1])
		if pair[1] == "" {
			changed.Del(pair[0])
		}
	}
	return (&url.URL{Path: path, RawQuery: changed.Encode()}).String()
}

// listURL returns the URL that lists the attempts which pass some filters, narrowed by further parameters. It changes filters.
func listURL(filters url.Values, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if isField(pair[0]) {
			narrow(filters, pair[0], pair[1])
		} else {
			filters.Set(pair[0], pair[1])
		}
	}
	return buildURL("/attempts", filters)
}

// URLWith returns the current URL with some parameters replaced. It goes back to the first page of a list.
func (pc *pageContext) URLWith(pairs ...string) string {
	return buildURL(pc.httpRequest.URL.Path, pc.params, append([]string{"page", "", "event", ""}, pairs...)...)
}

// URLWithParams returns the URL of another page, with all of this page's parameters.
func (pc *pageContext) URLWithParams(path string, pairs ...string) string {
	return buildURL(path, pc.params, pairs...)
}

// URLWithFilters returns the URL of another page, with this page's filters.
func (pc *pageContext) URLWithFilters(path string, pairs ...string) string {
	return buildURL(path, pc.filterParams(), pairs...)
}

func (pc *pageContext) filterParams() url.Values {
	params := maps.Clone(pc.params)
	maps.DeleteFunc(params, func(name string, _ []string) bool { return !isFilter(name) })
	return params
}

// nameValue is a name with a value, such as a hidden field of a form.
type nameValue struct{ Name, Value string }

// ParamsExcept returns the parameters that a form must pass on: all but "page", "event" and the form's own fields.
func (pc *pageContext) ParamsExcept(excluded ...string) (all []nameValue) {
	for _, name := range slices.Sorted(maps.Keys(pc.params)) {
		for _, value := range pc.params[name] {
			if !slices.Contains(excluded, name) && name != "page" && name != "event" {
				all = append(all, nameValue{name, value})
			}
		}
	}
	return all
}

// Sections returns the name and the URL of each entry of the navigation bar.
func (pc *pageContext) Sections() []nameValue {
	return []nameValue{
		{"Overview", pc.URLWithFilters("/")}, {"Insights", pc.URLWithFilters("/insights")}, {"Attempts", pc.URLWithFilters("/attempts")},
		{"Studies", "/studies"}, {"Compare", pc.URLWithFilters("/compare")}, {"Review", "/review"}, {"Gates", "/gates"}, {"Operations", "/operations"},
	}
}

// pager holds the range of rows on a page of a list, and the links to the other pages.
type pager struct {
	From, To, Total int
	// More is set if Total is only a lower bound.
	More                        bool
	First, Previous, Next, Last string
}

func (pc *pageContext) pager(page, size, total int) pager {
	p := pager{From: min((page-1)*size+1, total), To: min(page*size, total), Total: total}
	if page > 1 {
		p.First = pc.URLWith("page", "1")
		p.Previous = pc.URLWith("page", strconv.Itoa(page-1))
	}
	if p.To < total {
		p.Next = pc.URLWith("page", strconv.Itoa(page+1))
		p.Last = pc.URLWith("page", strconv.Itoa((total+size-1)/size))
	}
	return p
}
