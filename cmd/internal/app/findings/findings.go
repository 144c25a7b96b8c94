// Package findings asks a node for the assertions of rules and judges.
package findings

import (
	"context"
	"iter"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// Request asks for assertions. Each field that is set narrows the list.
type Request struct {
	Filter     contracts.Filter
	Review     string
	Assessment contracts.Assessment
}

// List yields the assertions that a request asks for. For the node, a rule in a filter selects the attempts that
// the rule flags now, which leaves out its withdrawn findings. So if the filter names one rule, its findings are selected here.
func List(ctx context.Context, conn *nats.Conn, request Request) iter.Seq2[*contracts.Assertion, error] {
	filter, rule := request.Filter, ""
	isOnlyRule := func(r contracts.Rule) bool { return slices.Equal(filter.Findings, []string{r.ID}) }
	if slices.ContainsFunc(projectors.Rules(), isOnlyRule) {
		rule = filter.Findings[0]
		filter.Findings = nil
	}
	// The node leaves out other assessments, which saves it masking them, but an older one does not.
	keep := func(a *contracts.Assertion) bool {
		return (rule == "" || a.Rule == rule) &&
			(request.Review == "" || a.Review == request.Review) &&
			(request.Assessment == "" || a.Assessment == request.Assessment)
	}
	return func(yield func(*contracts.Assertion, error) bool) {
		for row, err := range streams.Ask(ctx, conn, query.AssessedAs, query.AssessmentRequest{Filter: filter, Assessment: request.Assessment}) {
			if (err != nil || keep(row)) && !yield(row, err) {
				return
			}
		}
	}
}
