package atlas

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// pageContext is the state of one HTTP request. Its exported fields and methods are for templates.
type pageContext struct {
	Section, Title string
	// Position is the log's last position before the page's data was read.
	Position uint64
	// Live says when the page fetches itself again: "" never, "log" when the log has grown, "node" once the node is back, or "always".
	Live string

	atlas       *Atlas
	w           http.ResponseWriter
	httpRequest *http.Request
	ctx         context.Context
	conn        *nats.Conn
	status      query.NodeStatus
	api         bool
	// params holds the query parameters or the form's fields, without empty values.
	params url.Values
	// redirectTo is the URL to go to after a form has been handled.
	redirectTo string
}

func (a *Atlas) newPageContext(w http.ResponseWriter, r *http.Request) *pageContext {
	return &pageContext{atlas: a, w: w, httpRequest: r, ctx: r.Context(), params: url.Values{}}
}

// prepare parses the parameters, connects to the node and reads its status.
func (pc *pageContext) prepare() (err error) {
	r := pc.httpRequest
	r.Body = http.MaxBytesReader(pc.w, r.Body, maxBody)
	if r.Method == http.MethodPost && strings.Contains(r.Header.Get("Content-Type"), "json") {
		return contracts.Usagef("send the fields as a form, as curl -d does, and not as JSON")
	}
	if err := r.ParseForm(); err != nil {
		return contracts.Usagef("the parameters cannot be read, or have more than %d KiB: %v", maxBody>>10, err)
	}
	for name, values := range r.Form {
		for _, value := range values {
			value = strings.TrimSpace(value)
			if value != "" && name != "token" {
				pc.params.Add(name, value)
			}
		}
	}
	pc.conn, pc.status, err = pc.atlas.nodeStatus(pc.ctx)
	pc.Position = pc.status.Log.Position
	return err
}

// concurrently runs a page's queries at the same time, and returns the first error.
func concurrently(queries ...func() error) error {
	var group errgroup.Group
	for _, run := range queries {
		group.Go(run)
	}
	return group.Wait()
}

// storeIn adapts a query for [concurrently], by storing its result.
func storeIn[T any](result *T, run func() (T, error)) func() error {
	return func() (err error) {
		*result, err = run()
		return err
	}
}

// Param returns a parameter's first value.
func (pc *pageContext) Param(name string) string { return pc.params.Get(name) }

// ParamValues returns all values of a parameter.
func (pc *pageContext) ParamValues(name string) []string { return pc.params[name] }

// intParam parses a parameter that is a whole number from 1 to maximum. It returns fallback if the parameter is missing.
func (pc *pageContext) intParam(name string, fallback, maximum int) (int, error) {
	if !pc.params.Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(pc.Param(name))
	if err != nil || n < 1 || n > maximum {
		return 0, contracts.Usagef("%s is a whole number from 1 to %d", name, maximum)
	}
	return n, nil
}

func (pc *pageContext) facets() ([]query.Facet, error) {
	return cached(pc, "facets", nil, func() ([]query.Facet, error) { return streams.All(pc.ctx, pc.conn, query.Facets, contracts.Filter{}) })
}
