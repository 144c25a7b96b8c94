package page

import (
	"cmp"
	"context"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// perAuthor is how many of one rule's or judge's assertions a report quotes.
const perAuthor = 25

// Report is all that the file holds. Only the summary's own report is required.
type Report struct {
	Summary
	// Scope says in words which attempts it is about.
	Scope string
	// Zone is the name of the time zone of its days and times. The default is UTC.
	Zone     string
	Findings []*contracts.Assertion
	// Omitted counts the findings that are not quoted.
	Omitted int
	// Events holds the events that the findings cite, by id. Without one, its excerpt stands alone.
	Events map[string]*contracts.Event
}

// AskReport asks a node for a report, with the latest findings of each rule and judge.
func AskReport(ctx context.Context, conn *nats.Conn, request query.ReportRequest) (*Report, error) {
	summary, err := AskSummary(ctx, conn, request)
	if err != nil {
		return nil, err
	}
	r := &Report{Summary: *summary, Scope: scope(request), Zone: request.Zone, Events: map[string]*contracts.Event{}}
	for a, err := range streams.Ask(ctx, conn, query.Assertions, request.Filter) {
		if err != nil {
			return nil, err
		}
		r.AddFinding(a, nil)
	}
	return r, r.askEvents(ctx, conn)
}

// AddFinding adds a finding that is later than those before, with such events as it cites. The report
// keeps the latest of each rule and judge, the latest first.
func (r *Report) AddFinding(a *contracts.Assertion, cited map[string]*contracts.Event) {
	if a.Withdrawn() {
		return
	}
	by := a.Author().String()
	first, _ := slices.BinarySearchFunc(r.Findings, by, func(a *contracts.Assertion, by string) int { return strings.Compare(a.Author().String(), by) })
	r.Findings = slices.Insert(r.Findings, first, a)
	for _, id := range a.Citations {
		if cited[id] != nil {
			r.Events[id] = cited[id]
		}
	}
	if past := first + perAuthor; past < len(r.Findings) && r.Findings[past].Author() == a.Author() {
		dropped := r.Findings[past]
		r.Findings, r.Omitted = slices.Delete(r.Findings, past, past+1), r.Omitted+1
		for _, id := range dropped.Citations {
			if r.Events[id] != nil && !slices.ContainsFunc(r.Findings, func(a *contracts.Assertion) bool { return slices.Contains(a.Citations, id) }) {
				delete(r.Events, id)
			}
		}
	}
}

func (r *Report) askEvents(ctx context.Context, conn *nats.Conn) error {
	cited := map[string][]string{}
	for _, a := range r.Findings {
		cited[a.Attempt] = append(cited[a.Attempt], a.Citations...)
	}
	for attempt, ids := range cited {
		for e, err := range streams.Ask(ctx, conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: attempt}, IDs: ids}) {
			if err != nil {
				return err
			}
			r.Events[e.ID] = e
		}
	}
	return nil
}

func scope(request query.ReportRequest) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(request.Where)) {
		terms = append(terms, key+" is "+strings.Join(request.Where[key], " or "))
	}
	for _, rule := range request.Findings {
		terms = append(terms, "flagged for "+rule)
	}
	if request.Since != 0 {
		terms = append(terms, "started from "+request.Since.UTC().Format(time.RFC3339))
	}
	if request.Until != 0 {
		terms = append(terms, "started before "+request.Until.UTC().Format(time.RFC3339))
	}
	if request.Attempts == query.LatestAttempts {
		terms = append(terms, "only the latest attempt of each run is counted")
	}
	return strings.Join(terms, "; ")
}

// Write writes one page that runs nothing and loads nothing. The same report gives the same bytes.
func (r *Report) Write(out io.Writer) error {
	zone, err := time.LoadLocation(cmp.Or(r.Zone, "UTC"))
	if err != nil {
		return err
	}
	return Execute(out, Templates(zone), "report", struct {
		*Report
		Charts *Summary
		Style  template.CSS
	}{r, &r.Summary, template.CSS(Style())})
}

// quoted is the findings of one rule or judge.
type quoted struct {
	// Definition says what a rule looks for.
	Name, Definition string
	// Constructive is set for a rule that finds what went well.
	Constructive bool
	Findings     []*contracts.Assertion
}

// Quoted groups the findings by who made them.
func (r *Report) Quoted() any {
	var all []quoted
	for _, a := range r.Findings {
		i := slices.IndexFunc(all, func(q quoted) bool { return q.Name == a.Author().String() })
		if i < 0 {
			i, all = len(all), append(all, quoted{Name: a.Author().String()})
			for _, rule := range projectors.Rules() {
				if rule.ID == a.Rule {
					all[i].Definition, all[i].Constructive = rule.Definition, rule.Assessment == contracts.Constructive
				}
			}
		}
		all[i].Findings = append(all[i].Findings, a)
	}
	// What went well comes last.
	rank := map[contracts.Assessment]int{contracts.Constructive: 1}
	slices.SortStableFunc(all, func(x, y quoted) int { return rank[x.Findings[0].Assessment] - rank[y.Findings[0].Assessment] })
	return all
}
