package runner

import (
	"slices"

	"github.com/ebo/ebo/contracts/study"
)

// keepAttempts adds to a revision's own results the attempts that other revisions offer for the same runs. It returns all
// results, and the facts that make the added ones count.
//
// A run's attempts are a chain of retries. A run takes the one chain that goes on from its own latest attempt, and none if all
// are separate from it, as when an earlier version of ebo tried the run anew under each revision.
func keepAttempts(s *study.Study, own, offered []*study.Result) (results []*study.Result, keep []study.Attempt) {
	ownOf := map[study.Run][]*study.Result{}
	for _, r := range own {
		ownOf[r.Run] = append(ownOf[r.Run], r)
	}
	ended := map[study.Run]map[string]*study.Result{}
	for _, r := range offered {
		run := r.Run
		run.Revision = s.Revision
		if ended[run] == nil {
			ended[run] = map[string]*study.Result{}
		}
		if r.ID != "" && r.End != nil {
			ended[run][r.ID] = r
		}
	}
	taskRevisions := s.TaskRevisions()
	for _, run := range s.Runs() {
		attempts := slices.DeleteFunc(slices.Clone(ownOf[run]), func(r *study.Result) bool { return r.ID == "" })
		latest := ""
		if len(attempts) > 0 {
			latest = attempts[len(attempts)-1].ID
		}
		chain := bestChain(ended[run], latest)
		if chain == nil {
			results = append(results, ownOf[run]...)
			continue
		}
		for _, r := range chain {
			fact := r.KeptFor(s.Revision)
			keep = append(keep, fact)
			r.Run, r.KeptFrom = fact.Run, fact.KeptFrom
			r.SetOutdated(taskRevisions[r.Task])
		}
		attempts = append(attempts, chain...)
		for i, r := range attempts {
			r.Latest = i == len(attempts)-1
		}
		results = append(results, attempts...)
	}
	return results, keep
}

// bestChain returns the retries that follow an attempt, or with an empty id a whole chain. Of several, it takes one that ends in a
// finished attempt, and of those the latest.
func bestChain(attempts map[string]*study.Result, after string) (best []*study.Result) {
	for _, last := range attempts {
		chain := []*study.Result{last}
		for chain[0].RetryOf != after && attempts[chain[0].RetryOf] != nil && len(chain) < len(attempts) {
			chain = slices.Insert(chain, 0, attempts[chain[0].RetryOf])
		}
		if chain[0].RetryOf == after && (best == nil || outranks(last, best[len(best)-1])) {
			best = chain
		}
	}
	return best
}

func outranks(x, y *study.Result) bool {
	usable := func(r *study.Result) bool { return r.End.Finished() && r.End.How != study.Exhausted }
	switch {
	case usable(x) != usable(y):
		return usable(x)
	case x.Started != y.Started:
		return x.Started > y.Started
	}
	return x.ID > y.ID
}
