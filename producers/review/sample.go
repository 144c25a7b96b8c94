package review

import (
	"context"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Drawn is a sample that has just been drawn.
type Drawn struct {
	*contracts.Sample `json:",inline"`
	// Items counts its assertions, and New those that were not in the queue before.
	Items int `json:"-"`
	New   int `json:"-"`
}

// Draw draws a sample and stores it, which makes it the current one for its rules and rubrics.
func (c Client) Draw(ctx context.Context, request query.DrawRequest) (Drawn, error) {
	sample, err := streams.One(ctx, c.Conn, query.DrawSample, request)
	if err != nil {
		return Drawn{}, err
	}
	queue, err := streams.All(ctx, c.Conn, query.ReviewQueue, query.SampleScope{Names: request.Names})
	if err != nil {
		return Drawn{}, err
	}
	queued := map[string]bool{}
	for _, item := range queue {
		queued[item.Assertion.ID] = true
	}
	drawn := Drawn{Sample: sample}
	for _, drawnCase := range sample.Cases {
		for _, id := range drawnCase.Assertions {
			drawn.Items++
			if !queued[id] {
				drawn.New++
			}
		}
	}
	return drawn, streams.Decide(ctx, c.Log, contracts.FactSample, contracts.GlobalKey, func(last *streams.Message) (*contracts.Sample, error) {
		if latest, _ := streams.Fact(last, contracts.FactSample); latest.ID == sample.ID {
			return nil, nil
		}
		return sample, nil
	})
}

// Pending returns the items that a reviewer has yet to decide, in their order.
func Pending(queue []contracts.ReviewItem, reviewer string) []contracts.ReviewItem {
	return slices.DeleteFunc(slices.Clone(queue), func(item contracts.ReviewItem) bool { return item.Assertion.Decisions.Of(reviewer) != nil })
}

// Progress says how many items of a queue a reviewer has decided.
type Progress struct {
	Reviewer string
	Decided  int
}

// Reviewers lists those who have decided an item of the queue, by name.
func Reviewers(queue []contracts.ReviewItem) (all []Progress) {
	for _, item := range queue {
		for _, d := range item.Assertion.Decisions {
			if d.Adjudication {
				continue
			}
			if i := slices.IndexFunc(all, func(p Progress) bool { return d.By(p.Reviewer) }); i >= 0 {
				all[i].Decided++
			} else {
				all = append(all, Progress{d.Reviewer, 1})
			}
		}
	}
	slices.SortFunc(all, func(x, y Progress) int { return strings.Compare(x.Reviewer, y.Reviewer) })
	return all
}
