package atlas

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

const reviewerCookie = "ebo_reviewer"

// reviewPage shows no decision but the reviewer's own, as reviewers' agreement is to be measured.
type reviewPage struct {
	Reviewer string                 `json:"reviewer"`
	Queue    []contracts.ReviewItem `json:"queue"`
	Decided  int                    `json:"decided"`
	// Item is the one to decide, if any. At is its index in the queue, or -1.
	Item     *contracts.ReviewItem `json:"item"`
	At       int                   `json:"at"`
	Evidence *reading              `json:"evidence"`
	// Recorded is the one that has just been decided.
	Recorded *contracts.Assertion `json:"-"`
	// Bare is set if the log has no attempt to draw a sample from.
	Bare bool `json:"-"`
}

func (v *visit) scope() query.SampleScope {
	return query.SampleScope{Sample: v.Get("sample"), Names: v.params["only"]}
}

func (v *visit) reviewer() string {
	remembered := ""
	if cookie, err := v.request.Cookie(reviewerCookie); err == nil {
		remembered, _ = url.QueryUnescape(cookie.Value)
	}
	name, _ := review.NormalizeReviewer(cmp.Or(v.Get("reviewer"), remembered))
	return name
}

func (v *visit) lookUp(id string) (*contracts.Assertion, error) {
	found, err := streams.One(v.ctx, v.conn, query.LookUpAssertions, []string{id})
	if err == nil && found.Assertion == nil {
		err = contracts.MissingError(found.Problem)
	}
	return found.Assertion, err
}

func queue(v *visit) (_ any, err error) {
	p := &reviewPage{Reviewer: v.reviewer()}
	if p.Queue, err = streams.All(v.ctx, v.conn, query.ReviewQueue, v.scope()); err != nil {
		return nil, err
	}
	if len(p.Queue) == 0 && !v.params.Has("item") && !v.params.Has("after") {
		facets, err := v.facets()
		if p.At, p.Bare = -1, len(facets) == 0; p.Bare {
			v.Live = "log"
		}
		return p, err
	}
	p.Decided = len(p.Queue) - len(review.Pending(p.Queue, p.Reviewer))
	if err := p.choose(v); err != nil || p.Item == nil {
		return p, err
	}
	a := p.Item.Assertion
	request := query.TimelineRequest{Attempt: a.Attempt, Page: 1}
	if len(a.Citations) > 0 {
		request.Show = query.ShowCited
	}
	p.Evidence, err = v.read(request, a)
	return p, err
}

// choose takes the item that the address names, or else the next that the reviewer has yet to decide.
func (p *reviewPage) choose(v *visit) (err error) {
	index := func(a *contracts.Assertion) int {
		return slices.IndexFunc(p.Queue, func(item contracts.ReviewItem) bool { return item.Assertion.ID == a.ID })
	}
	if v.params.Has("item") {
		a, err := v.lookUp(v.Get("item"))
		if err != nil {
			return err
		}
		if p.Item, p.At = (&contracts.ReviewItem{Assertion: a}), index(a); p.At >= 0 {
			p.Item = &p.Queue[p.At]
		} else if i := slices.IndexFunc(projectors.Rules(), func(rule contracts.Rule) bool { return rule.ID == a.Rule }); i >= 0 {
			p.Item.Question = projectors.Rules()[i].Definition
		}
		return nil
	}
	from := 0
	if p.At = -1; v.params.Has("after") {
		if p.Recorded, err = v.lookUp(v.Get("after")); err != nil {
			return err
		}
		from = index(p.Recorded) + 1
	}
	for n := range p.Queue {
		if i := (from + n) % len(p.Queue); p.Own(p.Queue[i].Assertion) == nil {
			p.Item, p.At = &p.Queue[i], i
			break
		}
	}
	return nil
}

// Own returns the reviewer's standing decision, or nil.
func (p *reviewPage) Own(a *contracts.Assertion) *contracts.Decision {
	return a.Decisions.Of(p.Reviewer)
}

// Neighbour returns the id of the item so many places on, or nothing.
func (p *reviewPage) Neighbour(places int) string {
	if i := p.At + places; p.At >= 0 && i >= 0 && i < len(p.Queue) {
		return p.Queue[i].Assertion.ID
	}
	return ""
}

type queued struct {
	*contracts.Assertion
	Number int
}

// Nearby gives as much of the queue as a list has room for.
func (p *reviewPage) Nearby() (all []queued) {
	const room = 200
	from := max(min(p.At-room/2, len(p.Queue)-room), 0)
	for i, item := range p.Queue[from:min(from+room, len(p.Queue))] {
		all = append(all, queued{item.Assertion, from + i + 1})
	}
	return all
}

// Question gives the first paragraph of what is asked, and the rest.
func (p *reviewPage) Question() [2]string {
	first, rest, _ := strings.Cut(p.Item.Question, "\n\n")
	return [2]string{first, rest}
}

// Alternatives lists what a judge could have said instead.
func (p *reviewPage) Alternatives() []contracts.Assessment {
	a := p.Item.Assertion
	return slices.DeleteFunc(contracts.Assessments(), func(other contracts.Assessment) bool {
		return a.Kind != contracts.AssertionJudge || other == a.Assessment
	})
}

// atDesk does something as a publisher, which the Atlas is for no longer than that.
func (v *visit) atDesk(act func(review.Client) (any, error)) (any, error) {
	conn, err := v.atlas.Target.Connect(v.ctx, streams.Publisher)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	log, err := streams.Open(v.ctx, conn)
	if err != nil {
		return nil, err
	}
	return act(review.Client{Conn: conn, Log: log})
}

func decide(v *visit) (any, error) {
	d := contracts.Decision{Assertion: v.Get("assertion"), Reviewer: v.Get("reviewer"), Decision: v.Get("decision"), Note: v.Get("note")}
	if d.Assertion == "" || d.Reviewer == "" {
		return nil, contracts.Usagef("a decision needs an assertion and a reviewer's name")
	}
	a, err := v.lookUp(d.Assertion)
	if err != nil {
		return nil, err
	}
	if v.api || d.Decision == contracts.ReviewRejected {
		d.Assessment = contracts.Assessment(v.Get("assessment"))
	}
	if !v.api {
		http.SetCookie(v.w, &http.Cookie{
			Name: reviewerCookie, Value: url.QueryEscape(contracts.Clip(d.Reviewer, 256)), Path: "/", MaxAge: 365 * 24 * 60 * 60,
			HttpOnly: true, Secure: v.request.TLS != nil, SameSite: http.SameSiteLaxMode,
		})
	}
	v.next = address("/review", url.Values{"only": v.params["only"]}, "sample", v.Get("sample"), "after", a.ID)
	return v.atDesk(func(desk review.Client) (any, error) { return desk.Decide(v.ctx, d) })
}

func drawSample(v *visit) (_ any, err error) {
	request := query.DrawRequest{Names: v.params["only"]}
	if request.Filter, err = v.filter(); err != nil {
		return nil, err
	}
	if request.Size, err = v.number("size", 60, query.MaxSampleSize); err != nil {
		return nil, err
	}
	seed, err := v.number("seed", 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	request.Seed, v.next = uint64(seed), "/review"
	sample, err := streams.One(v.ctx, v.conn, query.DrawSample, request)
	if err != nil {
		return nil, err
	}
	return v.atDesk(func(desk review.Client) (any, error) { return sample, desk.SaveSample(v.ctx, sample) })
}

func calibrations(v *visit) (any, error) {
	v.Title, v.Live = "Calibration", "log"
	all, err := streams.All(v.ctx, v.conn, query.Calibrations, v.scope())
	// Those of which the most is known come first.
	settled := func(c *query.Calibration) int { return max(c.Precision.Reviewed, c.Recall.Reviewed) }
	slices.SortStableFunc(all, func(x, y *query.Calibration) int { return settled(y) - settled(x) })
	return all, err
}
