package atlas

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// maxCited keeps a request for a timeline well within one message.
const maxCited = 10_000

// reading is an attempt with a page of its steps, as several pages show one.
type reading struct {
	query.AttemptDetail `json:",inline"`
	Assertions          []*contracts.Assertion `json:"assertions"`
	Timeline            *query.TimelinePage    `json:"timeline"`
}

// read asks for an attempt. Unless it is given some, the events that its own assertions cite are marked.
func (v *visit) read(request query.TimelineRequest, marked ...*contracts.Assertion) (r *reading, err error) {
	r = &reading{Assertions: marked}
	if r.AttemptDetail, err = streams.One(v.ctx, v.conn, query.Attempt, request.Attempt); err != nil {
		return nil, err
	}
	if marked == nil {
		if r.Assertions, err = streams.All(v.ctx, v.conn, query.Assertions, contracts.Filter{Attempt: r.ID}); err != nil {
			return nil, err
		}
	}
	for _, a := range r.Assertions {
		request.Cited = append(request.Cited, a.Citations...)
	}
	request.Attempt, request.Cited = r.ID, request.Cited[:min(len(request.Cited), maxCited)]
	// Whoever opens an attempt that is under way wants to see what happens next.
	if request.Page == 0 && r.State == contracts.StateRunning {
		request.Page = math.MaxInt32
	}
	r.Timeline, err = streams.One(v.ctx, v.conn, query.Timeline, request)
	return r, err
}

// Name is what to call the attempt.
func (r *reading) Name() string { return nameOf(&r.Attempt) }

func nameOf(a *contracts.Attempt) string {
	return cmp.Or(a.Title, *cmp.Or(a.Task, new("An attempt without a prompt")))
}

type attemptPage struct {
	Reading *reading           `json:",inline"`
	Sources []contracts.Source `json:"sources"`
	// Run is its runner's account, if it is an attempt of a study.
	Run   *study.Result `json:"run,omitzero"`
	Pager pager         `json:"-"`
}

func attempt(v *visit) (_ any, err error) {
	request := query.TimelineRequest{
		Attempt: v.request.PathValue("attempt"), Show: query.StepFilter(v.Get("show")), Agent: v.Get("agent"), Event: v.Get("event"),
		Text: cmp.Or(v.Get("q"), v.Get("found")), Page: math.MaxInt32,
	}
	if v.Get("page") != "last" {
		if request.Page, err = v.number("page", 0, math.MaxInt32); err != nil {
			return nil, err
		}
	}
	p := &attemptPage{}
	if err := together(
		into(&p.Reading, func() (*reading, error) { return v.read(request) }),
		into(&p.Sources, func() ([]contracts.Source, error) {
			return streams.All(v.ctx, v.conn, query.Sources, query.SourcesRequest{Attempt: request.Attempt})
		}),
	); err != nil {
		return nil, err
	}
	// The list's search also finds an attempt by its id or a label, which no step holds.
	if v.params.Has("found") && p.Reading.Timeline.Matches == 0 {
		request.Text = ""
		if p.Reading, err = v.read(request); err != nil {
			return nil, err
		}
	}
	v.params.Del("found")
	runs, err := streams.All(v.ctx, v.conn, query.StudyResult, p.Reading.ID)
	if len(runs) > 0 {
		p.Run = runs[0]
	}
	t := p.Reading.Timeline
	// A link to an event may have outranked these.
	for name, value := range map[string]string{"show": string(t.Show), "agent": t.Agent, "q": t.Text} {
		if v.params.Set(name, value); value == "" || name == "show" && t.Show == query.ShowConversation {
			v.params.Del(name)
		}
	}
	if p.Pager = v.pager(t.Page, query.TimelinePageSteps, t.Matches); p.Pager.Last != "" {
		p.Pager.Last = v.With("page", "last")
	}
	v.Title, v.Live = p.Reading.Name(), "log"
	return p, err
}

// Shows lists the choices of steps that there is anything to see in.
func (p *attemptPage) Shows() []query.StepFilter {
	t := p.Reading.Timeline
	return slices.DeleteFunc(query.StepFilters(), func(show query.StepFilter) bool { return t.Counts[show] == 0 && show != t.Show })
}

// Findings gives the assertions, with those that find nothing wrong last.
func (p *attemptPage) Findings() []*contracts.Assertion {
	rank := map[contracts.Assessment]int{contracts.Adverse: -1, contracts.Constructive: 1}
	return slices.SortedStableFunc(slices.Values(p.Reading.Assertions), func(x, y *contracts.Assertion) int { return rank[x.Assessment] - rank[y.Assessment] })
}

// Prompts lists the user's, if there are several. In a long attempt, one may stand for its neighbours.
func (p *attemptPage) Prompts() (all []query.Mark) {
	for _, m := range p.Reading.Timeline.Shape.Marks {
		if m.Lane == "prompt" {
			m.Label = strings.TrimPrefix(m.Label, "prompt ")
			all = append(all, m)
		}
	}
	if len(all) < 2 {
		return nil
	}
	return all
}

type measure struct {
	contracts.Definition
	Observation contracts.Observation
}

// Measures lists all the attempt's observations.
func (p *attemptPage) Measures() (all []measure) {
	for _, name := range projectors.ObservationNames(p.Reading.Observations) {
		all = append(all, measure{projectors.Observation(name), p.Reading.Observations[name]})
	}
	return all
}

// Unseen lists what the attempt's sources show in part, or not at all.
func (p *attemptPage) Unseen() map[contracts.Support][]contracts.Capability {
	all := map[contracts.Support][]contracts.Capability{}
	for _, capability := range contracts.AllCapabilities() {
		if support := p.Reading.Capabilities.Of(capability); support != contracts.Available {
			all[support] = append(all[support], capability)
		}
	}
	return all
}

// Undecidable lists the rules that could not judge the attempt.
func (p *attemptPage) Undecidable() (all []field) {
	for _, rule := range projectors.Rules() {
		if why := p.Reading.Tallies[rule.ID].Undecidable; why != "" {
			all = append(all, field{rule.ID, why})
		}
	}
	return all
}
