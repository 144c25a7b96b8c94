package comparison

import (
	"context"
	"errors"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Serve has the service answer the queries.
func Serve(s *streams.Service, p *worker.Pipeline, ag *aggregates.Aggregates) error {
	return errors.Join(
		worker.Answer(s, p, aggregates.Name, query.Compare,
			func(_ context.Context, views worker.Views, request query.CompareRequest, rows streams.Rows[*query.Comparison]) error {
				if err := resolve(ag, views, &request); err != nil {
					return err
				}
				result, err := Of(aggregates.Rows(views), request, nil)
				if err != nil {
					return err
				}
				return rows.Add(result)
			}),
		worker.Answer(s, p, aggregates.Name, query.CompareRates,
			func(_ context.Context, views worker.Views, request query.CompareRequest, rows streams.Rows[*query.RateComparison]) error {
				if err := resolve(ag, views, &request); err != nil {
					return err
				}
				result, err := ratesOf(aggregates.Rows(views), request)
				if err != nil {
					return err
				}
				return rows.Add(result)
			}),
		worker.Answer(s, p, aggregates.Name, query.CheckEligibility,
			func(_ context.Context, views worker.Views, request query.EligibilityRequest, rows streams.Rows[*query.EligibilityResult]) error {
				var pair []*attemptrow.Row
				for _, name := range request.Attempts {
					named, err := ag.Select(views, contracts.Filter{Attempt: name})
					if err != nil {
						return err
					}
					pair = slices.AppendSeq(pair, named)
				}
				checked, err := check(pair, request)
				if err != nil {
					return err
				}
				return rows.Add(checked)
			}),
	)
}

// resolve checks all keys of a request, and expands its attempt to a full id.
func resolve(ag *aggregates.Aggregates, views worker.Views, request *query.CompareRequest) error {
	matchBy := map[string][]string{}
	for _, key := range request.MatchBy {
		matchBy[key] = nil
	}
	for _, where := range []map[string][]string{request.Left, request.Right, matchBy} {
		if err := attemptrow.CheckWhere(where, aggregates.Rows(views)); err != nil {
			return err
		}
	}
	return ag.Resolve(views, &request.Filter)
}

func check(pair []*attemptrow.Row, request query.EligibilityRequest) (*query.EligibilityResult, error) {
	if len(pair) != 2 || pair[left].ID == pair[right].ID {
		return nil, contracts.Usagef("name two different attempts")
	}
	asComparison := &query.CompareRequest{Measure: request.Measure, Evaluator: request.Evaluator, Proposed: request.Proposed}
	measure, _, err := resolveMeasure(asComparison, slices.Values(pair))
	if err != nil {
		return nil, err
	}
	members := [2]*member{newMember(pair[left], &measure), newMember(pair[right], &measure)}
	checked := &query.EligibilityResult{Measure: measure.Name, Candidates: [2]string{pair[left].ID, pair[right].ID}}
	checked.Reasons = contracts.PairObjections(pairRules, members[left], members[right], nil)
	if members[left].task == "" && members[right].task == "" {
		checked.Reasons = append(checked.Reasons, contracts.Caveat("task-unknown", "task", "neither attempt names its task"))
	}
	for side, m := range members {
		for _, o := range m.objections {
			o.Detail = sideNames[side] + ": " + o.Detail
			checked.Reasons = append(checked.Reasons, o)
		}
	}
	checked.Status = contracts.EligibilityOf(checked.Reasons)
	return checked, nil
}
