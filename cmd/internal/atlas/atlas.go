// Package atlas is the web app. Each page is a function that asks the node's queries and
// returns data, which a template lays out or, under /api, which is sent as JSON.
// docs/atlas.md is the manual.
package atlas

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/ebo/ebo/cmd/internal/metrics"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

//go:embed templates style static
var files embed.FS

// maxBody bounds a form. A decision's note may have 16 KiB, each byte of which may take three.
const maxBody = 64 << 10

// Config is what an Atlas needs.
type Config struct {
	Target   node.Target
	Listener node.Listener
	// ScrapeToken lets its bearer read /metrics.
	ScrapeToken string
	// Secret outlasts a restart, and gives the keys of the browsers that are let in.
	Secret string
	// Zone is the name of the time zone of days and times.
	Zone string
	// Program is how a suggested command starts.
	Program string
	// ParseBound reads a time as the filters of commands do.
	ParseBound func(text string, upper bool) (contracts.Time, error)
}

// Atlas answers the requests of a browser.
type Atlas struct {
	*guard
	Config
	zone      *time.Location
	node      *streams.Reconnector
	templates *template.Template
}

// route is a page, or a form that changes something.
type route struct {
	// page and api are patterns. Either may be missing.
	page, api string
	// template lays out the page. A form has none, and sets the address to go on to.
	template, section string
	answer            func(*visit) (any, error)
}

func routes() []route {
	return []route{
		{"GET /{$}", "GET /api/overview", "overview", "Overview", overview},
		{"GET /attempts", "GET /api/attempts", "attempts", "Attempts", attempts},
		{"GET /attempts/{attempt}", "GET /api/attempts/{attempt}", "attempt", "Attempts", attempt},
		{"GET /attempts/{attempt}/events/{event}", "GET /api/attempts/{attempt}/events/{event}", "record", "Attempts", record},
		{"GET /studies", "GET /api/studies", "studies", "Studies", studyList},
		{"GET /studies/{study}", "GET /api/studies/{study}", "study", "Studies", studyMatrix},
		{"GET /compare", "GET /api/compare", "compare", "Compare", compare},
		{"GET /compare/pair", "GET /api/compare/pair", "pair", "Compare", pair},
		{"GET /review", "GET /api/review", "review", "Review", queue},
		{"GET /review/calibration", "GET /api/review/calibration", "calibration", "Review", calibrations},
		{"POST /review/decisions", "POST /api/review/decisions", "", "Review", decide},
		{"POST /review/samples", "POST /api/review/samples", "", "Review", drawSample},
		{"GET /gates", "GET /api/gates", "gates", "Gates", gateRuns},
		{"GET /gates/{run}", "GET /api/gates/{run}", "gate", "Gates", gateRun},
		{"GET /operations", "GET /api/operations", "operations", "Operations", operations},
		{"", "GET /api/facets", "", "", func(v *visit) (any, error) { return v.facets() }},
	}
}

// Routes lists the patterns of the JSON routes.
func Routes() (all []string) {
	for _, r := range routes() {
		all = append(all, r.api)
	}
	return append(all, "GET /api/native/{id}", "GET /api/pulse")
}

// New connects to the node, which it starts if need be.
func New(ctx context.Context, config Config) (*Atlas, error) {
	zone, err := time.LoadLocation(config.Zone)
	if err != nil {
		return nil, err
	}
	a := &Atlas{Config: config, zone: zone, node: streams.NewReconnector(config.Target.Dialer(streams.Analyst), streams.ReconnectOptions{})}
	if _, err := a.node.Conn(ctx); err != nil {
		return nil, err
	}
	a.templates = template.Must(page.Templates(zone).Funcs(words(config.Program)).ParseFS(files, "templates/*.html"))

	mux := http.NewServeMux()
	for _, r := range routes() {
		if mux.Handle(r.api, a.serve(r, true)); r.page != "" {
			mux.Handle(r.page, a.serve(r, false))
		}
	}
	mux.HandleFunc("GET /api/native/{id}", a.native)
	mux.HandleFunc("GET /api/pulse", a.pulse)
	mux.HandleFunc("GET /healthz", a.health)
	mux.Handle("GET /metrics", metrics.Handler(a.awaitNode))
	mux.Handle("GET /static/", http.FileServerFS(files))
	style := []byte(page.Style() + page.Join(files, "style/*.css"))
	mux.HandleFunc("GET /static/atlas.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "atlas.css", time.Time{}, bytes.NewReader(style))
	})
	// Windows may have another type on record for scripts, which a browser would then refuse.
	mux.HandleFunc("GET /static/scripts/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		http.FileServerFS(files).ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		a.refuse(w, r, http.StatusNotFound, "the Atlas has nothing at this address")
	})
	a.guard = newGuard(a, mux)
	return a, nil
}

// Close ends the connection to the node.
func (a *Atlas) Close() { a.node.Close() }

func (a *Atlas) serve(r route, api bool) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		v := a.newVisit(w, request)
		v.api, v.Section, v.Title = api, r.section, r.section
		var data any
		err := v.begin()
		if err == nil {
			data, err = r.answer(v)
		}
		switch {
		case err != nil:
			a.fail(w, request, err)
		case api:
			writeJSON(w, http.StatusOK, data)
		case r.template == "":
			http.Redirect(w, request, v.next, http.StatusSeeOther)
		default:
			a.write(w, http.StatusOK, r.template, v, data)
		}
	}
}

func (a *Atlas) write(w http.ResponseWriter, status int, name string, v *visit, data any) {
	var text bytes.Buffer
	if err := page.Execute(&text, a.templates, name, struct {
		V *visit
		D any
	}{v, data}); err != nil {
		http.Error(w, "the page cannot be laid out: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = text.WriteTo(w)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	text, err := streams.Encode(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n'))
}

func (a *Atlas) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	if _, wrong := errors.AsType[contracts.UsageError](err); wrong {
		status = http.StatusBadRequest
	} else if _, missing := errors.AsType[contracts.MissingError](err); missing {
		status = http.StatusNotFound
	} else if errors.Is(err, streams.ErrUnavailable) {
		status = http.StatusServiceUnavailable
	}
	a.refuse(w, r, status, a.Target.Explain(err).Error())
}

// refuse says what is wrong, in the form that the address calls for.
func (a *Atlas) refuse(w http.ResponseWriter, r *http.Request, status int, problem string) {
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/api/"):
		writeJSON(w, status, map[string]string{"error": problem})
	case path == "/metrics" || path == "/healthz":
		http.Error(w, problem, status)
	default:
		v := a.newVisit(w, r)
		v.Title = cmp.Or(map[int]string{
			http.StatusBadRequest: "That cannot be done as asked", http.StatusUnauthorized: "This needs its link", http.StatusForbidden: "Refused",
			http.StatusNotFound: "Not found", http.StatusServiceUnavailable: "The node is away",
		}[status], "Something failed")
		a.write(w, status, "problem", v, sentence(problem))
	}
}
