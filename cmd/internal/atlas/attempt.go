package atlas

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// attemptTimeline is an attempt with its assertions and one page of its steps. The attempt, pair and review pages all show it.
type attemptTimeline struct {
	query.AttemptDetail `json:",inline"`
	Assertions          []*contracts.Assertion `json:"assertions"`
	Timeline            *query.TimelinePage    `json:"timeline"`
	screenshots         screenshots
}

// loadTimeline queries an attempt and a page of its steps. The timeline marks the events that the given assertions cite or,
// if none is given, those that the attempt's own assertions cite.
func (pc *pageContext) loadTimeline(request query.TimelineRequest, marked ...*contracts.Assertion) (r *attemptTimeline, err error) {
	r = &attemptTimeline{Assertions: marked}
	if r.AttemptDetail, err = streams.One(pc.ctx, pc.conn, query.Attempt, request.Attempt); err != nil {
		return nil, err
	}
	if marked == nil {
		if r.Assertions, err = streams.All(pc.ctx, pc.conn, query.Assertions, contracts.Filter{Attempt: r.ID}); err != nil {
			return nil, err
		}
		pc.hideOtherReviewers(r.Assertions)
	}
	for _, a := range r.Assertions {
		request.Cited = append(request.Cited, a.Citations...)
	}
	request.Attempt = r.ID
	request.Cited = request.Cited[:min(len(request.Cited), query.MaxEventIDs)]
	if request.Page == 0 && pc.opensAtEnd(r) {
		request.Page = math.MaxInt32
	}
	r.Timeline, err = streams.One(pc.ctx, pc.conn, query.Timeline, request)
	if err == nil && r.HasScreenshots() {
		r.screenshots, err = pc.loadScreenshots(r.ID)
	}
	return r, err
}

// HasScreenshots reports whether an event on the timeline's page names one.
func (r *attemptTimeline) HasScreenshots() bool {
	return slices.ContainsFunc(slices.Concat(r.Timeline.Steps...), func(e *contracts.Event) bool { return e.Screenshot != "" })
}

// IsLane reports whether the attempt is a lab's lane in a browser, which has no files, tests or turns to speak of.
func (r *attemptTimeline) IsLane() bool { return r.Harness == study.BrowserHarness }

// recentActivity is how long after its last event a session counts as in progress. A followed file does not say whether it is.
const recentActivity = 10 * time.Minute

// opensAtEnd reports whether an attempt is in progress, so that it opens where new steps appear.
func (pc *pageContext) opensAtEnd(r *attemptTimeline) bool {
	return r.State == contracts.StateRunning || !pc.api && time.Since(r.Ended.UTC()).Abs() < recentActivity
}

// Lists reports whether a filter shows as many steps as an observation counts. It may show more, such as checks that are no tests.
func (r *attemptTimeline) Lists(show query.StepFilter, o contracts.Observation) bool {
	return o.Value != nil && *o.Value > 0 && *o.Value == float64(r.Timeline.Counts[show])
}

// Name returns the attempt's display name.
func (r *attemptTimeline) Name() string { return attemptName(&r.Attempt) }

func attemptName(a *contracts.Attempt) string {
	return cmp.Or(a.Title, *cmp.Or(a.Task, new("An attempt without a prompt")))
}

type attemptPage struct {
	Detail  *attemptTimeline   `json:",embed"`
	Summary *inspect.Summary   `json:"summary"`
	Sources []contracts.Source `json:"sources"`
	// Run is what the runner recorded, if the attempt belongs to a study.
	Run *study.Result `json:"run,omitzero"`
	// Pages lists all pages of steps. Only the timeline's own is rendered, and scripts load the others as the reader scrolls.
	Pages []stepsPage `json:"-"`
	// OpensAt is the id of the element that the page opens at, or "" for its top.
	OpensAt string `json:"-"`
	// OpensAtSummary is set unless the reader came for certain steps.
	OpensAtSummary bool `json:"-"`
	// Adverse holds the adverse findings of each turn.
	Adverse map[int][]*contracts.Assertion `json:"-"`
}

func handleAttempt(pc *pageContext) (any, error) {
	request, err := pc.timelineRequest()
	if err != nil {
		return nil, err
	}
	p := &attemptPage{Adverse: map[int][]*contracts.Assertion{}}
	if err := concurrently(
		storeIn(&p.Detail, func() (*attemptTimeline, error) { return pc.loadTimeline(request) }),
		storeIn(&p.Summary, func() (*inspect.Summary, error) { return pc.loadSummary(request.Attempt) }),
		storeIn(&p.Sources, func() ([]contracts.Source, error) {
			return streams.All(pc.ctx, pc.conn, query.Sources, query.SourcesRequest{Attempt: request.Attempt})
		}),
	); err != nil {
		return nil, err
	}
	// The "found" parameter comes from the list's search, which also matches an attempt's id and labels. If no step has the
	// text, show all steps.
	if pc.params.Has("found") && p.Detail.Timeline.Matches == 0 {
		request.Text = ""
		request.Page, _ = pc.pageParam("page") // it has been parsed before
		if p.Detail, err = pc.loadTimeline(request); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"found", "at", "step"} {
		pc.params.Del(name)
	}
	runs, err := streams.All(pc.ctx, pc.conn, query.StudyResult, p.Detail.ID)
	if len(runs) > 0 {
		p.Run = runs[0]
	}
	t := p.Detail.Timeline
	// The timeline drops a filter that would hide the linked event, so take these parameters from its answer.
	for name, value := range map[string]string{"show": string(t.Show), "agent": t.Agent, "q": t.Text} {
		pc.params.Set(name, value)
		if value == "" || name == "show" && t.Show == query.ShowConversation {
			pc.params.Del(name)
		}
	}
	p.Pages = pc.stepsPages(t)
	p.OpensAt = pc.opensAt(p.Detail)
	for _, a := range inspect.Adverse(p.Detail.Assertions) {
		p.Adverse[a.Turn] = append(p.Adverse[a.Turn], a)
	}
	p.OpensAtSummary = !pc.asksForSteps()
	pc.Title = p.Detail.Name()
	pc.Live = "log"
	return p, err
}

// StepFilters returns the current step filter, and the others that match any step.
func (p *attemptPage) StepFilters() []query.StepFilter {
	t := p.Detail.Timeline
	return slices.DeleteFunc(query.StepFilters(), func(show query.StepFilter) bool { return t.Counts[show] == 0 && show != t.Show })
}

// Findings returns the assertions, the adverse ones first and the constructive ones last.
func (p *attemptPage) Findings() []*contracts.Assertion {
	rank := map[contracts.Assessment]int{contracts.Adverse: -1, contracts.Constructive: 1}
	byRank := func(x, y *contracts.Assertion) int { return rank[x.Assessment] - rank[y.Assessment] }
	return slices.SortedStableFunc(slices.Values(p.Detail.Assertions), byRank)
}

// Prompts returns the marks of the user's prompts, or nil if there are fewer than two. In a long attempt, one mark may cover
// several prompts.
func (p *attemptPage) Prompts() (all []query.Mark) {
	for _, m := range p.Detail.Timeline.Shape.Marks {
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

// ListedSources leaves out the screenshots, which the steps show.
func (p *attemptPage) ListedSources() []contracts.Source {
	if !p.Detail.IsLane() {
		return p.Sources
	}
	return slices.DeleteFunc(slices.Clone(p.Sources), contracts.Source.IsImage)
}

// Measures lists all the attempt's observations.
func (p *attemptPage) Measures() (all []measure) {
	for _, name := range projectors.ObservationNames(p.Detail.Observations) {
		all = append(all, measure{projectors.Observation(name), p.Detail.Observations[name]})
	}
	return all
}

// Undecidable lists the rules that could not judge the attempt.
func (p *attemptPage) Undecidable() (all []nameValue) {
	for _, rule := range projectors.Rules() {
		if reason := p.Detail.Tallies[rule.ID].Undecidable; reason != "" {
			all = append(all, nameValue{rule.ID, reason})
		}
	}
	return all
}
