package atlas

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// reviewPage shows only the reviewer's own decisions, and so asks who that is before it shows an item.
type reviewPage struct {
	Reviewer string                 `json:"reviewer"`
	Queue    []contracts.ReviewItem `json:"queue"`
	Decided  int                    `json:"decided"`
	// Item is the item to decide, if any. Index is its index in the queue, or -1.
	Item     *contracts.ReviewItem `json:"item"`
	Index    int                   `json:"at"`
	Evidence *attemptTimeline      `json:"evidence"`
	// Recorded is the assertion that has just been decided.
	Recorded *contracts.Assertion `json:"-"`
	// NewItems counts the new items of a sample of DrawnItems that has just been drawn.
	NewItems   int `json:"-"`
	DrawnItems int `json:"-"`
	// NoAttempts is set if the log has no attempt to draw a sample from.
	NoAttempts bool `json:"-"`
}

func (pc *pageContext) sampleScope() query.SampleScope {
	return query.SampleScope{Sample: pc.Param("sample"), Names: pc.params["only"]}
}

func (pc *pageContext) lookUpAssertion(id string) (*contracts.Assertion, error) {
	found, err := streams.One(pc.ctx, pc.conn, query.LookUpAssertions, []string{id})
	if err == nil && found.Assertion == nil {
		err = contracts.MissingError(found.Problem)
	}
	return found.Assertion, err
}

func handleReview(pc *pageContext) (_ any, err error) {
	p := &reviewPage{Reviewer: pc.Reviewer()}
	// The two parameters only word a notice, so any other text counts as zero.
	p.DrawnItems, _ = strconv.Atoi(pc.Param("drawn"))
	p.NewItems, _ = strconv.Atoi(pc.Param("new"))
	if p.Queue, err = streams.All(pc.ctx, pc.conn, query.ReviewQueue, pc.sampleScope()); err != nil {
		return nil, err
	}
	if len(p.Queue) == 0 && !pc.params.Has("item") && !pc.params.Has("after") {
		facets, err := pc.facets()
		p.Index = -1
		p.NoAttempts = len(facets) == 0
		if p.NoAttempts {
			pc.Live = "log"
		}
		return p, err
	}
	p.Decided = len(p.Queue) - len(review.Pending(p.Queue, p.Reviewer))
	if err := p.selectItem(pc); err != nil || p.Item == nil {
		return p, err
	}
	if p.Reviewer == "" && !pc.api {
		return p, nil
	}
	a := p.Item.Assertion
	request := query.TimelineRequest{Attempt: a.Attempt, Page: 1}
	if len(a.Citations) > 0 {
		request.Show = query.ShowCited
	}
	p.Evidence, err = pc.loadTimeline(request, a)
	return p, err
}

// selectItem selects the item that the URL names, or else the next one that the reviewer has not decided.
func (p *reviewPage) selectItem(pc *pageContext) (err error) {
	index := func(a *contracts.Assertion) int {
		return slices.IndexFunc(p.Queue, func(item contracts.ReviewItem) bool { return item.Assertion.ID == a.ID })
	}
	if pc.params.Has("item") {
		a, err := pc.lookUpAssertion(pc.Param("item"))
		if err != nil {
			return err
		}
		p.Item = (&contracts.ReviewItem{Assertion: a})
		p.Index = index(a)
		if p.Index >= 0 {
			p.Item = &p.Queue[p.Index]
		} else if i := slices.IndexFunc(projectors.Rules(), func(rule contracts.Rule) bool { return rule.ID == a.Rule }); i >= 0 {
			p.Item.Question = projectors.Rules()[i].Definition
		}
		return nil
	}
	from := 0
	p.Index = -1
	if pc.params.Has("after") {
		if p.Recorded, err = pc.lookUpAssertion(pc.Param("after")); err != nil {
			return err
		}
		from = index(p.Recorded) + 1
	}
	for n := range p.Queue {
		if i := (from + n) % len(p.Queue); p.OwnDecision(p.Queue[i].Assertion) == nil {
			p.Item, p.Index = &p.Queue[i], i
			break
		}
	}
	return nil
}

// Reviewers lists who has decided items of the queue.
func (p *reviewPage) Reviewers() []review.Progress { return review.Reviewers(p.Queue) }

// ItemURL returns the URL of an item of the same queue.
func (pc *pageContext) ItemURL(id string) string {
	return buildURL("/review", url.Values{"only": pc.params["only"]}, "sample", pc.Param("sample"), "reviewer", pc.Param("reviewer"), "item", id)
}

// EvidenceURL returns the URL of an assertion's attempt, at the first event that it cites.
func (pc *pageContext) EvidenceURL(a *contracts.Assertion) string {
	if len(a.Citations) == 0 {
		return buildURL("/attempts/"+a.Attempt, nil, "reviewer", pc.Param("reviewer"))
	}
	return buildURL("/attempts/"+a.Attempt, nil, "reviewer", pc.Param("reviewer"), "event", a.Citations[0]) + "#" + a.Citations[0]
}

// OwnDecision returns the reviewer's current decision on an assertion, or nil.
func (p *reviewPage) OwnDecision(a *contracts.Assertion) *contracts.Decision {
	return a.Decisions.Of(p.Reviewer)
}

// Neighbour returns the id of the item at an offset from the current one, or "" if there is none.
func (p *reviewPage) Neighbour(offset int) string {
	if i := p.Index + offset; p.Index >= 0 && i >= 0 && i < len(p.Queue) {
		return p.Queue[i].Assertion.ID
	}
	return ""
}

type queueEntry struct {
	*contracts.Assertion
	Number int
}

// Nearby returns the part of the queue around the current item that the page lists.
func (p *reviewPage) Nearby() (all []queueEntry) {
	const maxEntries = 200
	from := max(min(p.Index-maxEntries/2, len(p.Queue)-maxEntries), 0)
	for i, item := range p.Queue[from:min(from+maxEntries, len(p.Queue))] {
		all = append(all, queueEntry{item.Assertion, from + i + 1})
	}
	return all
}

// Question splits the item's question into its first paragraph and the rest.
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

// asPublisher calls act with a review client. The Atlas has a publisher's connection only for the length of this call.
func (pc *pageContext) asPublisher(act func(review.Client) (any, error)) (any, error) {
	conn, err := pc.atlas.Target.Connect(pc.ctx, streams.Publisher)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	log, err := streams.Open(pc.ctx, conn)
	if err != nil {
		return nil, err
	}
	return act(review.Client{Conn: conn, Log: log})
}

func handleDecision(pc *pageContext) (any, error) {
	d := contracts.Decision{Assertion: pc.Param("assertion"), Reviewer: pc.Param("reviewer"), Decision: pc.Param("decision"), Note: pc.Param("note")}
	if d.Assertion == "" || d.Reviewer == "" {
		return nil, contracts.Usagef("a decision needs an assertion and a reviewer's name")
	}
	a, err := pc.lookUpAssertion(d.Assertion)
	if err != nil {
		return nil, err
	}
	if pc.api || d.Decision == contracts.ReviewRejected {
		d.Assessment = contracts.Assessment(pc.Param("assessment"))
	}
	// The page's form shows both fields, so what it leaves out has been cleared.
	sent := pc.httpRequest.Form
	omitted := review.Omitted{Note: pc.api && !sent.Has("note"), Assessment: pc.api && !sent.Has("assessment")}
	return pc.asPublisher(func(client review.Client) (any, error) {
		decided, err := client.Decide(pc.ctx, d, omitted)
		if err != nil || pc.api {
			return decided, err
		}
		was := ""
		if earlier := decided.Replaced; earlier != nil && earlier.Decision != d.Decision {
			was = earlier.Decision
		}
		pc.rememberReviewer(d.Reviewer)
		pc.redirectTo = buildURL("/review", url.Values{"only": pc.params["only"]}, "sample", pc.Param("sample"), "after", a.ID, "was", was)
		return decided, nil
	})
}

func handleDrawSample(pc *pageContext) (_ any, err error) {
	request := query.DrawRequest{Names: pc.params["only"]}
	if request.Filter, err = pc.filter(); err != nil {
		return nil, err
	}
	if request.Size, err = pc.intParam("size", 60, query.MaxSampleSize); err != nil {
		return nil, err
	}
	seed, err := pc.intParam("seed", 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	request.Seed = uint64(seed)
	return pc.asPublisher(func(client review.Client) (any, error) {
		drawn, err := client.Draw(pc.ctx, request)
		pc.redirectTo = buildURL("/review", nil, "drawn", strconv.Itoa(drawn.Items), "new", strconv.Itoa(drawn.New),
			"size", strconv.Itoa(request.Size), "seed", strconv.Itoa(seed+1))
		return drawn, err
	})
}

func handleCalibration(pc *pageContext) (any, error) {
	pc.Title, pc.Live = "Calibration", "log"
	all, err := streams.All(pc.ctx, pc.conn, query.Calibrations, pc.sampleScope())
	// The rules and judges with the most reviewed cases come first.
	reviewed := func(c *query.Calibration) int { return max(c.Precision.Reviewed, c.Recall.Reviewed) }
	slices.SortStableFunc(all, func(x, y *query.Calibration) int { return reviewed(y) - reviewed(x) })
	return all, err
}
