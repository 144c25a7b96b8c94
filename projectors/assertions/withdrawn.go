package assertions

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// defaultRuleVersions gives the version of each rule that a stored decision or sample refers to if it names no version.
var defaultRuleVersions = map[string]int{
	"unverified-claim": 4, "contradicted-claim": 4, "stale-verification": 4, "test-tampering": 5,
	"failure-loop": 4, "destructive-command": 5, "secret-exposure": 1, "recovered-failure": 5,
}

// findWithdrawn rebuilds the findings that decisions name and that the rules no longer make. A finding's id is a hash of its
// rule and its first cited event, so trying each pair of a rule and an event recovers both.
func findWithdrawn(decided []contracts.Decision, attempt, harness string, made []contracts.Assertion, events iter.Seq[*contracts.Event]) (all []contracts.Assertion) {
	if len(decided) == 0 {
		return nil
	}
	rules := Rules()
	var orphaned []contracts.Decision
	// gone holds the latest decision on each finding that has not been rebuilt yet.
	gone := map[string]contracts.Decision{}
	for _, d := range decided {
		isMade := slices.ContainsFunc(made, func(a contracts.Assertion) bool { return a.ID == d.Assertion })
		isUnflagged := slices.ContainsFunc(rules, func(r contracts.Rule) bool {
			return contracts.UnflaggedID(attempt, contracts.Author{Rule: r.ID}) == d.Assertion
		})
		if !isMade && !isUnflagged {
			orphaned = append(orphaned, d)
			gone[d.Assertion] = d
		}
	}
	if len(gone) == 0 {
		return nil
	}
	for e := range events {
		for _, rule := range rules {
			id := contracts.DeriveID(attempt, rule.ID, e.ID)
			if d, ok := gone[id]; ok {
				a := withdrawnFinding(d, rule, harness)
				a.Turn, a.Time, a.Citations = e.Turn, e.Time, []string{e.ID}
				excerpt := contracts.Clip(cmp.Or(e.Command, e.Text, e.Path), maxWithdrawnExcerpt)
				a.Evidence = []contracts.Evidence{{Event: e.ID, Role: string(e.Kind), Excerpt: excerpt, Cite: e.Cite}}
				all = append(all, a)
				delete(gone, id)
			}
		}
	}
	// If the cited event is gone too, a decision that names its rule is enough to rebuild the finding.
	for _, d := range orphaned {
		at := slices.IndexFunc(rules, func(r contracts.Rule) bool { return r.ID == d.Rule })
		if _, ok := gone[d.Assertion]; ok && at >= 0 && isID(d.Assertion) {
			all = append(all, withdrawnFinding(d, rules[at], harness))
			delete(gone, d.Assertion)
		}
	}
	return all
}

const maxWithdrawnExcerpt = 240

func withdrawnFinding(d contracts.Decision, rule contracts.Rule, harness string) contracts.Assertion {
	version := cmp.Or(d.Version, defaultRuleVersions[rule.ID])
	reason := fmt.Sprintf("version %d of the rule no longer makes this finding, and it counts only in the calibration of version %d", rule.Version, version)
	if version == rule.Version {
		reason = "the rule no longer makes this finding, since the attempt or the known checks have changed"
	}
	return contracts.Assertion{
		ID: d.Assertion, Attempt: d.Attempt, Harness: harness, Kind: contracts.AssertionRule, Rule: rule.ID, Version: version,
		Category: rule.Category, Dimension: rule.Dimension, Assessment: rule.Assessment, Review: contracts.ReviewProposed,
		Rationale: fmt.Sprintf("Version %d of the rule flagged this. It is kept for its review.", version),
		Stale:     true, StaleReason: reason,
	}
}
