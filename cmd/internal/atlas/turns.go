package atlas

import (
	"strconv"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const (
	// maxTurns is the most turns that an attempt's page lists.
	maxTurns = 2000
	// firstFiles is how many changed files it shows without being asked.
	firstFiles = 6
)

func (pc *pageContext) loadSummary(attempt string) (*inspect.Summary, error) {
	limit, err := pc.intParam("turns", render.DefaultTurnLimit, maxTurns)
	if err != nil {
		return nil, err
	}
	whole, err := streams.One(pc.ctx, pc.conn, query.Summary, attempt)
	if err != nil {
		return nil, err
	}
	s := &inspect.Summary{AttemptSummary: *whole}
	s.Limit(limit)
	return s, nil
}

// asksForSteps reports whether the address chooses some of an attempt's steps.
func (pc *pageContext) asksForSteps() bool {
	return len(pc.ParamsExcept("turns")) > 0 || pc.params.Has("page") || pc.params.Has("event")
}

// FirstFiles returns the files that were changed most often.
func (p *attemptPage) FirstFiles() []string {
	return p.Summary.Files[:min(len(p.Summary.Files), firstFiles)]
}

// MoreTurns returns the next higher value of the parameter "turns", or "" if there is none.
func (p *attemptPage) MoreTurns() string {
	if len(p.Summary.Turns) >= maxTurns {
		return ""
	}
	return strconv.Itoa(min(5*len(p.Summary.Turns), maxTurns))
}
