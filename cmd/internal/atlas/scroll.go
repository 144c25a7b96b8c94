package atlas

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ebo/ebo/contracts/query"
)

// stepsPage is a page of an attempt's steps, with the numbers of its first and last step.
type stepsPage struct {
	Number, From, To int
	Href             string
}

func (pc *pageContext) stepsPages(t *query.TimelinePage) (all []stepsPage) {
	for n := 1; n <= t.Pages; n++ {
		from, to := (n-1)*query.TimelinePageSteps+1, min(n*query.TimelinePageSteps, t.Matches)
		all = append(all, stepsPage{n, from, to, pc.URLWith("page", fmt.Sprint(n))})
	}
	return all
}

// timelineRequest parses the parameters that choose an attempt's steps. The page's scripts add "at" and "step", which say where
// the reader is.
func (pc *pageContext) timelineRequest() (r query.TimelineRequest, err error) {
	r = query.TimelineRequest{
		Attempt: pc.httpRequest.PathValue("attempt"), Show: query.StepFilter(pc.Param("show")), Agent: pc.Param("agent"), Event: pc.Param("event"),
		Text: cmp.Or(pc.Param("q"), pc.Param("found")),
	}
	if r.Page, err = pc.pageParam("page"); err != nil {
		return r, err
	}
	// A search opens at its first hit, also in an attempt that is in progress.
	if r.Text != "" && !pc.api {
		r.Page = max(r.Page, 1)
	}
	if pc.params.Has("at") {
		r.Reading = &query.Place{Step: pc.Param("step")}
		r.Reading.Page, err = pc.pageParam("at")
	}
	return r, err
}

// pageParam parses a page's number, or "last". It returns 0 if the parameter is missing.
func (pc *pageContext) pageParam(name string) (int, error) {
	if pc.Param(name) == "last" {
		return math.MaxInt32, nil
	}
	return pc.intParam(name, 0, math.MaxInt32)
}

// opensAt returns the id of the element that the address asks for, or "" for the top of the page.
func (pc *pageContext) opensAt(r *attemptTimeline) string {
	t := r.Timeline
	switch {
	case pc.params.Has("event"):
		return t.Event
	case pc.Param("page") == "last", !pc.params.Has("page") && t.Text == "" && pc.opensAtEnd(r):
		return "end"
	case t.Page > 1:
		return fmt.Sprint("page-", t.Page)
	case pc.asksForSteps():
		return "conversation"
	}
	return ""
}
