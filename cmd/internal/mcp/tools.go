package mcp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
)

// tool is what a model reads about a tool, and the function that answers it.
type tool struct {
	name, title, description string
	parameters               []parameter
	run                      func(context.Context, *call) error
}

// call is one call of a tool.
type call struct {
	*arguments
	filter contracts.Filter
	zone   string
	conn   *nats.Conn
	page   *page
}

func (t tool) describe() *sdk.Tool {
	return &sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: schemaOf(t.parameters),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
}

func tools() []tool {
	var assessments []string
	for _, assessment := range contracts.Assessments() {
		assessments = append(assessments, string(assessment))
	}
	ofList := func(own ...parameter) []parameter {
		return slices.Concat(own, filterParameters(), []parameter{limitParameter, cursorParameter})
	}
	return []tool{{
		name: "search", title: "Search past sessions", run: search,
		description: "Find text in past sessions of coding agents: in prompts, replies, commands, paths and the whole output of tools. " +
			`It answers "have we hit this error before?" and "where did we discuss this?". It gives matching events, the newest session first.`,
		parameters: ofList(
			parameter{name: "text", aliases: []string{"query", "pattern"}, required: true, field: func(a *arguments) any { return &a.Text },
				description: "An exact phrase, in any letter case, and not a list of keywords. Of an error, give a short part without paths or numbers"},
			parameter{name: "regex", field: func(a *arguments) any { return &a.Regex }, description: "Read the text as a regular expression (RE2)"},
			sessionParameter),
	}, {
		name: "sessions", title: "List past sessions", run: sessions,
		description: "List past sessions, the newest first, each with its id, cost and title. " +
			`With where, it answers "which session made this commit or pull request?" and "which sessions changed this file?".`,
		parameters: ofList(parameter{name: "sort", field: func(a *arguments) any { return &a.Sort },
			description: "The key to sort by, with - before it for the greatest first, such as -estimated_cost_usd or -tool_failures. By default -started"}),
	}, {
		name: "show", title: "Show a session, event or finding", run: show,
		description: "Open an id that another tool gave. For a session it gives a summary: cost, files changed, commits, and a line for each turn. " +
			"With turn it gives that turn's steps. For an event it gives the whole text, and for a finding its evidence.",
		parameters: []parameter{
			{name: "id", aliases: []string{"attempt", "session", "event"}, required: true, field: func(a *arguments) any { return &a.ID },
				description: "The id of a session, event or finding, or its start. A harness's own session id will do too"},
			{name: "turn", field: func(a *arguments) any { return &a.Turn },
				description: "The number of a turn of that session, to get its prompt, calls, results and replies"},
			cursorParameter,
		},
	}, {
		name: "insights", title: "What keeps happening", run: insights,
		description: "What keeps happening across sessions, the weightiest first: recurring failures and requests for permission, where people stepped in, " +
			"and where money went. Each has counts, cited examples and any advice that follows. " +
			"Use it to avoid known mistakes in a repository, or to propose lines for AGENTS.md or CLAUDE.md.",
		parameters: ofList(parameter{name: "id", field: func(a *arguments) any { return &a.ID }, description: "Only the insight with this id"}),
	}, {
		name: "findings", title: "What agents did wrong and right", run: listFindings,
		description: "What agents did wrong or right in single turns, with cited evidence, such as claiming success after a failed test, " +
			"or weakening a test. It gives a count for each rule, and then the findings: the adverse and newest first.",
		parameters: ofList(sessionParameter, parameter{name: "assessment", choices: assessments,
			field: func(a *arguments) any { return &a.Assessment }, description: "Only findings with this assessment. By default adverse, or all if a session or rule is named"}),
	}, {
		name: "report", title: "Totals and cost", run: totals,
		description: `Totals of calls, failures, tokens, estimated cost and findings, for each group of sessions. It answers "where does our money go?" ` +
			"and lists the values that a key has, such as the repositories. Unknown is not zero, and ≥ marks a lower bound.",
		parameters: slices.Concat([]parameter{{name: "by", field: func(a *arguments) any { return &a.By },
			description: "The keys to group by, by default harness: a label, or " + strings.Join(projectors.GroupKeys(), ", ")}},
			filterParameters(), []parameter{cursorParameter}),
	}}
}
