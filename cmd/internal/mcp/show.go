package mcp

import (
	"context"

	"github.com/ebo/ebo/cmd/internal/app/inspect"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func show(ctx context.Context, c *call) error {
	if c.Turn != nil {
		return showTurn(ctx, c)
	}
	opened, err := inspect.Open(ctx, c.conn, c.ID)
	switch {
	case err != nil:
		return err
	case opened.Event != nil:
		c.page.hint = "Give show the attempt's id and a turn for the steps that followed."
		c.page.add(opened.Event.ID, func() { c.page.printer.Event(opened.Event) })
	case opened.Finding != nil:
		c.page.hint = findingHint
		c.page.add(opened.Finding.ID, func() { c.page.printer.OpenedFinding(opened.Finding) })
	default:
		c.page.hint = "Add turn for a turn's steps, or give show any other id from above."
		c.page.addLines(func() { c.page.printer.Overview(opened.Attempt) })
	}
	return nil
}

func showTurn(ctx context.Context, c *call) error {
	c.page.none = "That turn has no prompt, call or reply."
	c.page.hint = "Long lines are cut, and ↳ marks a subagent's. Give show an event's id for its whole text."
	exists := false
	for e, err := range streams.Ask(ctx, c.conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: c.ID}, Turn: max(*c.Turn, 1)}) {
		if err != nil {
			return err
		}
		if e.Turn != *c.Turn {
			continue
		}
		exists = true
		if render.IsStep(e) && !c.page.add(e.ID, func() { c.page.printer.Step(e) }) {
			return nil
		}
	}
	if exists {
		return nil
	}
	summary, err := streams.One(ctx, c.conn, query.Summary, c.ID)
	if err != nil {
		return err
	}
	lastTurn := 0
	if n := len(summary.Turns); n > 0 {
		lastTurn = summary.Turns[n-1].Number
	}
	if *c.Turn < 1 || *c.Turn > lastTurn {
		return contracts.Usagef("the session has %s, which count from 1; leave out turn to list them", render.Count(lastTurn, "turn"))
	}
	return nil
}
