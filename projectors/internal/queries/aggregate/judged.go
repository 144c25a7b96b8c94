package aggregate

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// judged returns the attempt-dimensions that a request's assertions give, by session.
func judged(all []query.ObservatoryAssertion) map[string][]attemptrow.Judged {
	type dimension struct {
		session string
		attemptrow.Judged
	}
	var order []dimension
	made := map[dimension][]contracts.Assertion{}
	for _, a := range all {
		d := dimension{a.Session, attemptrow.Judged{Author: a.Author, Category: a.Category, Dimension: a.Dimension, Problem: attemptrow.Abstained}}
		if _, seen := made[d]; !seen {
			order, made[d] = append(order, d), nil
		}
		if a.Assessment != "" {
			made[d] = append(made[d], contracts.Assertion{Rubric: a.Rubric, RubricVersion: a.RubricVersion, Evaluator: a.Evaluator, Assessment: a.Assessment, Review: a.Review})
		}
	}
	bySession := map[string][]attemptrow.Judged{}
	for _, d := range order {
		d.Settle(made[d])
		bySession[d.session] = append(bySession[d.session], d.Judged)
	}
	return bySession
}

// addJudged gives an attempt the assessments of its bundle, unless that is not the one that was judged.
func (b *builder) addJudged(a *attemptrow.Row) {
	for _, j := range b.judged[a.Session] {
		if a.Qualification == contracts.Unqualified {
			j.Assessment, j.Confirmed, j.Problem = "", false, "its bundle is unqualified"
		}
		a.Judged = append(slices.Clip(a.Judged), j)
	}
}
