package mcp

import (
	"context"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// search lists a sample of each session's hits, and then the rest, so that one session's many hits do not hide the other sessions.
func search(ctx context.Context, c *call) error {
	c.page.none = "No session holds that text. It is matched as one phrase, so try a shorter part of it, or fewer filters."
	c.page.hint = "Give show a hit's id for its whole text and what followed, or an attempt's id for a summary."
	request := query.SearchRequest{Filter: c.filter, Text: c.Text, Regex: c.Regex, NewestFirst: true}
	request.Attempt = c.Session
	list := &hitList{call: c}
	var (
		rest    []*query.SearchHit
		samples = map[string]render.HitSample{}
	)
	for hit, err := range streams.Ask(ctx, c.conn, query.Search, request) {
		if err != nil {
			return err
		}
		if samples[hit.Attempt] == nil {
			samples[hit.Attempt] = render.HitSample{}
		}
		if c.Session == "" && !samples[hit.Attempt].Take(hit) {
			hit.Text, hit.Command, hit.Changes = "", "", nil // Only the excerpt is shown.
			rest = append(rest, hit)
		} else if !list.add(ctx, hit) {
			return list.err
		}
	}
	if len(rest) > 0 {
		c.page.add("rest", func() { c.page.printer.Say("\nThe same sessions have %s:", render.Count(len(rest), "more hit")) })
		list.attempt = ""
	}
	for _, hit := range rest {
		if !list.add(ctx, hit) {
			break
		}
	}
	return list.err
}

// hitList adds hits to a page, with a heading wherever the attempt changes.
type hitList struct {
	*call
	attempt string
	err     error
}

func (l *hitList) add(ctx context.Context, hit *query.SearchHit) (more bool) {
	more = l.page.addRow(hit.Attempt+hit.ID, func() {
		if hit.Attempt != l.attempt {
			l.err = l.writeHeading(ctx, hit.Attempt)
		}
		l.page.printer.Hit(hit)
	})
	return more && l.err == nil
}

func (l *hitList) writeHeading(ctx context.Context, attempt string) error {
	row, err := streams.One(ctx, l.conn, query.Attempts, contracts.Filter{Attempt: attempt})
	if err != nil {
		return err
	}
	if l.attempt != "" {
		l.page.printer.Say("")
	}
	l.attempt = attempt
	l.page.printer.HitHeading(row)
	return nil
}
