package atlas

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// visit is one request. Its exported fields and methods are for templates.
type visit struct {
	Section, Title string
	// Position is where the log stood before the page's data was read.
	Position uint64
	// Live says when the page fetches itself again: "" never, "log" when the log has grown, or "always".
	Live string

	atlas   *Atlas
	w       http.ResponseWriter
	request *http.Request
	ctx     context.Context
	conn    *nats.Conn
	status  query.NodeStatus
	api     bool
	// params has no empty value. For a form it holds the fields.
	params url.Values
	// next is where a form leads.
	next string
}

func (a *Atlas) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	return &visit{atlas: a, w: w, request: r, ctx: r.Context(), params: url.Values{}}
}

func (v *visit) begin() (err error) {
	r := v.request
	r.Body = http.MaxBytesReader(v.w, r.Body, maxBody)
	if r.Method == http.MethodPost && strings.Contains(r.Header.Get("Content-Type"), "json") {
		return contracts.Usagef("send the fields as a form, as curl -d does, and not as JSON")
	}
	if err := r.ParseForm(); err != nil {
		return contracts.Usagef("the parameters cannot be read, or have more than %d KiB: %v", maxBody>>10, err)
	}
	for name, values := range r.Form {
		for _, value := range values {
			if value = strings.TrimSpace(value); value != "" && name != "token" {
				v.params.Add(name, value)
			}
		}
	}
	connect := v.atlas.node.Conn
	// A page that refreshes itself sends this header, and must not start a node.
	if r.Header.Get("Ebo-Refresh") != "" {
		connect = v.atlas.awaitNode
	}
	if v.conn, err = connect(v.ctx); err != nil {
		return err
	}
	v.status, err = streams.One(v.ctx, v.conn, query.Status, struct{}{})
	v.Position = v.status.Log.Position
	return err
}

// together runs a page's queries at once.
func together(asks ...func() error) error {
	var all errgroup.Group
	for _, ask := range asks {
		all.Go(ask)
	}
	return all.Wait()
}

// into makes one of those, of a function that returns its answer.
func into[T any](answer *T, ask func() (T, error)) func() error {
	return func() (err error) {
		*answer, err = ask()
		return err
	}
}

// Get returns a parameter's first value.
func (v *visit) Get(name string) string { return v.params.Get(name) }

// All returns all its values.
func (v *visit) All(name string) []string { return v.params[name] }

// number reads a parameter that is a whole number.
func (v *visit) number(name string, otherwise, most int) (int, error) {
	if !v.params.Has(name) {
		return otherwise, nil
	}
	n, err := strconv.Atoi(v.Get(name))
	if err != nil || n < 1 || n > most {
		return 0, contracts.Usagef("%s is a whole number from 1 to %d", name, most)
	}
	return n, nil
}

// address returns a path with a query, in which some names have been given other values, or with "" none.
func address(path string, params url.Values, pairs ...string) string {
	changed := url.Values{}
	maps.Copy(changed, params)
	for pair := range slices.Chunk(pairs, 2) {
		if changed.Set(pair[0], pair[1]); pair[1] == "" {
			changed.Del(pair[0])
		}
	}
	return (&url.URL{Path: path, RawQuery: changed.Encode()}).String()
}

// With returns the page's own address with other values. It starts again at the first page.
func (v *visit) With(pairs ...string) string {
	return address(v.request.URL.Path, v.params, append([]string{"page", "", "event", ""}, pairs...)...)
}

// Elsewhere returns another page's address with this one's parameters.
func (v *visit) Elsewhere(path string, pairs ...string) string {
	return address(path, v.params, pairs...)
}

// Within returns the address of another page, about the same cohort.
func (v *visit) Within(path string, pairs ...string) string {
	return address(path, v.cohort(), pairs...)
}

func (v *visit) cohort() url.Values {
	cohort := maps.Clone(v.params)
	maps.DeleteFunc(cohort, func(name string, _ []string) bool { return !isFilter(name) })
	return cohort
}

// field is a parameter, as a form passes it on.
type field struct{ Name, Value string }

// Except returns the parameters that a form must keep, which are all but its own and the page.
func (v *visit) Except(own ...string) (all []field) {
	for _, name := range slices.Sorted(maps.Keys(v.params)) {
		for _, value := range v.params[name] {
			if !slices.Contains(own, name) && name != "page" && name != "event" {
				all = append(all, field{name, value})
			}
		}
	}
	return all
}

// Sections gives the name and the address of each part of the Atlas.
func (v *visit) Sections() []field {
	return []field{
		{"Overview", v.Within("/")}, {"Attempts", v.Within("/attempts")}, {"Studies", "/studies"}, {"Compare", v.Within("/compare")},
		{"Review", "/review"}, {"Gates", "/gates"}, {"Operations", "/operations"},
	}
}

func (v *visit) facets() ([]query.Facet, error) {
	return streams.All(v.ctx, v.conn, query.Facets, struct{}{})
}

// pager leads through the pages of a list.
type pager struct {
	From, To, Total int
	// More is set if Total is only a lower bound.
	More                        bool
	First, Previous, Next, Last string
}

func (v *visit) pager(page, size, total int) pager {
	p := pager{From: min((page-1)*size+1, total), To: min(page*size, total), Total: total}
	if page > 1 {
		p.First, p.Previous = v.With("page", "1"), v.With("page", strconv.Itoa(page-1))
	}
	if p.To < total {
		p.Next, p.Last = v.With("page", strconv.Itoa(page+1)), v.With("page", strconv.Itoa((total+size-1)/size))
	}
	return p
}
