// Package atlas is the web app. Each page has a handler that queries the node and returns data. A template renders that data
// as HTML, or, under /api, it is sent as JSON, so the names and tags of a page's fields are part of the API. docs/atlas.md
// is the manual.
package atlas

import (
	"bytes"
	"context"
	"embed"
	"html/template"
	"net/http"
	"time"

	"github.com/ebo/ebo/cmd/internal/metrics"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

//go:embed templates style static
var files embed.FS

// maxBody limits the size of a form. A decision's note may have 16 KiB, and URL encoding may triple that.
const maxBody = 64 << 10

// Config configures an Atlas.
type Config struct {
	Target   node.Target
	Listener node.Listener
	// ScrapeToken lets its bearer read /metrics.
	ScrapeToken string
	// Secret stays the same across restarts. The keys of signed-in browsers are derived from it.
	Secret string
	// Zone is the name of the time zone of days and times.
	Zone string
	// Program is the start of the command lines that pages suggest.
	Program string
	// ParseBound parses the lower or upper bound of a time range, in the same way as the commands' filters.
	ParseBound func(text string, upper bool) (contracts.Time, error)
}

// Atlas answers the requests of a browser.
type Atlas struct {
	*accessControl
	Config
	zone      *time.Location
	node      *streams.Reconnector
	templates *template.Template
	cache     answerCache
}

// route is a page, or a form that changes something.
type route struct {
	// page and api are the patterns of the HTML and the JSON route. Either may be empty.
	page, api string
	// template renders the page. A form has no template: its handler sets the URL to redirect to.
	template, section string
	handle            func(*pageContext) (any, error)
}

func routes() []route {
	return []route{
		{"GET /{$}", "GET /api/overview", "overview", "Overview", handleOverview},
		{"GET /cost", "GET /api/cost", "cost", "Overview", handleCost},
		{"GET /insights", "GET /api/insights", "insights", "Insights", handleInsights},
		{"GET /attempts", "GET /api/attempts", "attempts", "Attempts", handleAttempts},
		{"GET /attempts/{attempt}", "GET /api/attempts/{attempt}", "attempt", "Attempts", handleAttempt},
		{"GET /attempts/{attempt}/events/{event}", "GET /api/attempts/{attempt}/events/{event}", "record", "Attempts", handleRecord},
		{"GET /studies", "GET /api/studies", "studies", "Studies", handleStudies},
		{"GET /studies/{study}", "GET /api/studies/{study}", "study", "Studies", handleStudy},
		{"GET /compare", "GET /api/compare", "compare", "Compare", handleCompare},
		{"GET /compare/pair", "GET /api/compare/pair", "pair", "Compare", handlePair},
		{"GET /review", "GET /api/review", "review", "Review", handleReview},
		{"GET /review/calibration", "GET /api/review/calibration", "calibration", "Review", handleCalibration},
		{"POST /review/reviewer", "", "", "Review", handleReviewer},
		{"POST /review/decisions", "POST /api/review/decisions", "", "Review", handleDecision},
		{"POST /review/samples", "POST /api/review/samples", "", "Review", handleDrawSample},
		{"GET /gates", "GET /api/gates", "gates", "Gates", handleGateRuns},
		{"GET /gates/{run}", "GET /api/gates/{run}", "gate", "Gates", handleGateRun},
		{"GET /gates/{run}/files/{sha256}", "GET /api/gates/{run}/files/{sha256}", "gate-file", "Gates", handleGateFile},
		{"GET /operations", "GET /api/operations", "operations", "Operations", handleOperations},
		{"", "GET /api/facets", "", "", func(pc *pageContext) (any, error) { return pc.facets() }},
	}
}

// Routes lists the patterns of the JSON routes.
func Routes() (all []string) {
	for _, r := range routes() {
		if r.api != "" {
			all = append(all, r.api)
		}
	}
	return append(all, "GET /api/native/{id}", "GET /api/gates/{run}/files/{sha256}/bytes", "GET /api/pulse")
}

// New connects to the node, and starts one if none is running.
func New(ctx context.Context, config Config) (*Atlas, error) {
	zone, err := time.LoadLocation(config.Zone)
	if err != nil {
		return nil, err
	}
	a := &Atlas{Config: config, zone: zone, node: streams.NewReconnector(config.Target.Dialer(streams.Analyst), streams.ReconnectOptions{})}
	if _, err := a.node.Conn(ctx); err != nil {
		return nil, err
	}
	a.templates = template.Must(page.Templates(zone).Funcs(templateFuncs(config.Program)).ParseFS(files, "templates/*.html"))

	mux := http.NewServeMux()
	for _, r := range routes() {
		if r.api != "" {
			mux.Handle(r.api, a.routeHandler(r, true))
		}
		if r.page != "" {
			mux.Handle(r.page, a.routeHandler(r, false))
		}
	}
	mux.HandleFunc("GET /api/native/{id}", a.serveNative)
	mux.HandleFunc("GET /api/gates/{run}/files/{sha256}/bytes", a.serveGateFile)
	mux.HandleFunc("GET /screenshots/{source}", a.serveScreenshot)
	mux.HandleFunc("GET /api/pulse", a.servePosition)
	mux.HandleFunc("GET /healthz", a.serveHealth)
	mux.Handle("GET /metrics", metrics.Handler(a.awaitNode))
	mux.Handle("GET /static/", http.FileServerFS(files))
	style := []byte(page.Style() + page.ConcatFiles(files, "style/*.css"))
	mux.HandleFunc("GET /static/atlas.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "atlas.css", time.Time{}, bytes.NewReader(style))
	})
	// The Windows registry may map .js to another content type, which a browser would refuse for a module.
	mux.HandleFunc("GET /static/scripts/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		http.FileServerFS(files).ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		a.writeProblem(w, r, http.StatusNotFound, "the Atlas has nothing at this address")
	})
	a.accessControl = newAccessControl(a, mux)
	return a, nil
}

// Close ends the connection to the node.
func (a *Atlas) Close() { a.node.Close() }

func (a *Atlas) routeHandler(r route, api bool) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		pc := a.newPageContext(w, request)
		pc.api = api
		pc.Section = r.section
		pc.Title = r.section
		var data any
		err := pc.prepare()
		if err == nil {
			data, err = r.handle(pc)
		}
		switch {
		case err != nil:
			a.writeError(w, request, err)
		case api:
			writeJSON(w, http.StatusOK, data)
		case r.template == "":
			http.Redirect(w, request, pc.redirectTo, http.StatusSeeOther)
		default:
			a.writePage(w, http.StatusOK, r.template, pc, data)
		}
	}
}

func (a *Atlas) writePage(w http.ResponseWriter, status int, name string, pc *pageContext, data any) {
	var text bytes.Buffer
	templateData := struct {
		Context *pageContext
		Data    any
	}{pc, data}
	if err := page.Execute(&text, a.templates, name, templateData); err != nil {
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
