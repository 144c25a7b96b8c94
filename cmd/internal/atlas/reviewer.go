package atlas

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/review"
)

const reviewerCookie = "ebo_reviewer"

// Reviewer returns the name of who is reviewing in this browser, or "".
func (pc *pageContext) Reviewer() string {
	remembered := ""
	if cookie, err := pc.httpRequest.Cookie(reviewerCookie); err == nil {
		remembered, _ = url.QueryUnescape(cookie.Value)
	}
	name, _ := review.NormalizeReviewer(cmp.Or(pc.Param("reviewer"), remembered))
	return name
}

// rememberReviewer has the browser keep a name until it is closed, as someone else may open it next.
func (pc *pageContext) rememberReviewer(name string) {
	http.SetCookie(pc.w, &http.Cookie{
		Name: reviewerCookie, Value: url.QueryEscape(name), Path: "/", HttpOnly: true, Secure: pc.httpRequest.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
}

// handleReviewer sets who is reviewing. Without a name nobody is, so that the queue asks again.
func handleReviewer(pc *pageContext) (_ any, err error) {
	name := pc.Param("reviewer")
	if name != "" {
		if name, err = review.NormalizeReviewer(name); err != nil {
			return nil, err
		}
	}
	pc.rememberReviewer(name)
	pc.redirectTo = buildURL("/review", pc.params, "reviewer", "")
	return nil, nil
}

// hideOtherReviewers leaves the assertions only the decisions of who is reviewing, if anyone is. Seeing those of others would bias
// the measured agreement between reviewers.
func (pc *pageContext) hideOtherReviewers(assertions []*contracts.Assertion) {
	reviewer := pc.Reviewer()
	if reviewer == "" || pc.api {
		return
	}
	for _, a := range assertions {
		own := a.Decisions.Of(reviewer)
		a.Decisions = nil
		if own != nil {
			a.Decisions = contracts.Standing{*own}
		}
		a.Review = a.Decisions.Review()
	}
}
