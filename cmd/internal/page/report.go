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

// maxFindingsPerAuthor is how many assertions of each rule or judge a report quotes.
const maxFindingsPerAuthor = 25

// Report is the content of the HTML file. Only Summary.Report is required.
type Report struct {
	Summary
	// Scope describes in words which attempts the report covers.
	Scope string
	// Zone is the name of the time zone of its days and times. The default is UTC.
	Zone     string
	Findings []*contracts.Assertion
	// omitted counts the findings that are not quoted, by their rule or judge.
	omitted map[string]int
	// Events holds the events that the findings cite, by id. If an event is missing, only its excerpt is shown.
	Events map[string]*contracts.Event
}

// AskReport asks a node for a report, with the latest findings of each rule and judge.
func AskReport(ctx context.Context, conn *nats.Conn, request query.ReportRequest) (*Report, error) {
	summary, err := AskSummary(ctx, conn, request, false)
	if err != nil {
		return nil, err
	}
	zone, err := time.LoadLocation(request.Zone)
	if err != nil {
		return nil, err
	}
	r := &Report{Summary: *summary, Scope: describeScope(request, zone), Zone: request.Zone, Events: map[string]*contracts.Event{}}
	for a, err := range streams.Ask(ctx, conn, query.Assertions, request.Filter) {
		if err != nil {
			return nil, err
		}
		r.AddFinding(a, nil)
	}
	return r, r.askEvents(ctx, conn)
}

// AddFinding adds a finding, and those of the given events that it cites. Findings must be added oldest first. The report
// keeps the latest findings of each rule and judge, newest first.
func (r *Report) AddFinding(a *contracts.Assertion, cited map[string]*contracts.Event) {
	if a.Withdrawn() {
		return
	}
	author := a.Author().String()
	compareAuthor := func(a *contracts.Assertion, author string) int { return strings.Compare(a.Author().String(), author) }
	first, _ := slices.BinarySearchFunc(r.Findings, author, compareAuthor)
	r.Findings = slices.Insert(r.Findings, first, a)
	for _, id := range a.Citations {
		if cited[id] != nil {
			r.Events[id] = cited[id]
		}
	}
	if excess := first + maxFindingsPerAuthor; excess < len(r.Findings) && r.Findings[excess].Author() == a.Author() {
		dropped := r.Findings[excess]
		r.Findings = slices.Delete(r.Findings, excess, excess+1)
		if r.omitted == nil {
			r.omitted = map[string]int{}
		}
		r.omitted[author]++
		for _, id := range dropped.Citations {
			cites := func(a *contracts.Assertion) bool { return slices.Contains(a.Citations, id) }
			if r.Events[id] != nil && !slices.ContainsFunc(r.Findings, cites) {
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

// formatBound formats the start or the end of a period, without the parts of the time of day that are zero.
func formatBound(t contracts.Time, zone *time.Location) string {
	text := strings.TrimSuffix(t.UTC().In(zone).Format(time.DateTime), ":00")
	return strings.TrimSuffix(text, " 00:00")
}

func describeScope(request query.ReportRequest, zone *time.Location) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(request.Where)) {
		if _, operator := contracts.CutOperator(key); operator != "" {
			terms = append(terms, contracts.FormatCondition(key, request.Where[key]))
			continue
		}
		terms = append(terms, key+" is "+strings.Join(request.Where[key], " or "))
	}
	for _, rule := range request.Findings {
		terms = append(terms, "flagged for "+rule)
	}
	if request.Since != 0 {
		terms = append(terms, "started from "+formatBound(request.Since, zone))
	}
	if request.Until != 0 {
		terms = append(terms, "started before "+formatBound(request.Until, zone))
	}
	if request.Attempts == query.LatestAttempts {
		terms = append(terms, "only the latest attempt of each run is counted")
	}
	return strings.Join(terms, "; ")
}

// Write writes a self-contained page without scripts. The same report always gives the same bytes.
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

// findingGroup is the findings of one rule or judge.
type findingGroup struct {
	// Definition says what a rule looks for.
	Name, Definition string
	// Constructive is set for a rule that finds what went well.
	Constructive bool
	// Findings are those that are quoted, and Omitted counts the earlier ones.
	Findings []*contracts.Assertion
	Omitted  int
}

// FindingGroups groups the findings by their rule or judge.
func (r *Report) FindingGroups() any {
	var all []findingGroup
	for _, a := range r.Findings {
		i := slices.IndexFunc(all, func(q findingGroup) bool { return q.Name == a.Author().String() })
		if i < 0 {
			i = len(all)
			all = append(all, findingGroup{Name: a.Author().String(), Omitted: r.omitted[a.Author().String()]})
			for _, rule := range projectors.Rules() {
				if rule.ID == a.Rule {
					all[i].Definition = rule.Definition
					all[i].Constructive = rule.Assessment == contracts.Constructive
				}
			}
		}
		all[i].Findings = append(all[i].Findings, a)
	}
	// Constructive findings come last.
	rank := map[contracts.Assessment]int{contracts.Constructive: 1}
	slices.SortStableFunc(all, func(x, y findingGroup) int { return rank[x.Findings[0].Assessment] - rank[y.Findings[0].Assessment] })
	return all
}
