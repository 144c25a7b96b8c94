package aggregate

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
)

// judgeResults returns the judges' results that a request's assertions give, by session.
func judgeResults(all []query.ExternalAssertion) map[string][]attemptrow.JudgeResult {
	type dimension struct {
		session string
		attemptrow.JudgeResult
	}
	var order []dimension
	made := map[dimension][]contracts.Assertion{}
	for _, a := range all {
		d := dimension{a.Session, attemptrow.JudgeResult{Author: a.Author, Category: a.Category, Dimension: a.Dimension, Problem: attemptrow.Abstained}}
		if _, seen := made[d]; !seen {
			order = append(order, d)
			made[d] = nil
		}
		if a.Assessment != "" {
			made[d] = append(made[d], contracts.Assertion{
				Rubric: a.Rubric, RubricVersion: a.RubricVersion, Evaluator: a.Evaluator, Assessment: a.Assessment, Review: a.Review,
			})
		}
	}
	bySession := map[string][]attemptrow.JudgeResult{}
	for _, d := range order {
		d.Resolve(made[d])
		bySession[d.session] = append(bySession[d.session], d.JudgeResult)
	}
	return bySession
}

// addJudgeResults gives an attempt the assessments of its bundle. They do not count if the bundle is unqualified, because it
// may have changed since it was judged.
func (b *builder) addJudgeResults(a *attemptrow.Row) {
	for _, j := range b.judgeResults[a.Session] {
		if a.Qualification == contracts.Unqualified {
			j.Assessment, j.Confirmed, j.Problem = "", false, "its bundle is unqualified"
		}
		a.JudgeResults = append(slices.Clip(a.JudgeResults), j)
	}
}
