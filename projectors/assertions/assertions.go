// Package assertions is the third projector. It takes each attempt's findings from the observations view, adds the assertions
// that judges have proposed, and applies the reviewers' decisions to them all.
package assertions

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/rules"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/store"
)

// Name is the name of the view.
const Name = "assertions"

// The view's tables, with the parts of their keys. The first four are recomputed,
// and the others hold facts.
const (
	current   store.Table[[]contracts.Assertion]      = 'a' // attempt
	withdrawn store.Table[[]contracts.Assertion]      = 'w' // attempt
	tallies   store.Table[map[string]contracts.Tally] = 't' // attempt
	owners    store.Table[string]                     = 'o' // assertion: its attempt

	judgments store.Table[contracts.Judgment] = 'j' // attempt, time made, position
	decisions store.Table[contracts.Decision] = 'd' // attempt, time made, position
	samples   store.Table[contracts.Sample]   = 's' // time made, position
	unflagged store.Table[unflaggedCase]      = 'u' // the claim's id
)

// Assertions builds and reads the assertions view.
type Assertions struct {
	events *events.Events
}

// New returns the projector that makes assertions about the attempts of an events view.
func New(upstream *events.Events) *Assertions {
	return &Assertions{events: upstream}
}

// Rules lists the rules.
func Rules() []contracts.Rule { return rules.All() }

// Needs lists what a source must show for a rule to say that nothing happened.
func Needs(rule string) []contracts.Capability { return rules.Needs(rule) }

// Projector returns the projector that builds the view.
func (as *Assertions) Projector() worker.Projector {
	return worker.Projector{
		Name: Name, Version: 4, Apply: apply, Recompute: as.recompute,
		DependsOn: []string{
			current.Layout(), tallies.Layout(), judgments.Layout(), decisions.Layout(), samples.Layout(), unflagged.Layout(),
		},
	}
}

func (as *Assertions) recompute(own worker.OwnView, upstream worker.Views, id string) worker.Write {
	found, exists := observations.FindingsOf(upstream, id)
	var proposed *proposals
	var decided []contracts.Decision
	own.Read(func(view store.Reader) {
		proposed = readProposals(view, id)
		decided = slices.Collect(values(decisions.Scan(view, id)))
	})
	// Most attempts have only the findings of our own rules, and their events need not be read again.
	var a *events.Attempt
	if exists && (found.Imported || len(proposed.made) > 0 || len(decided) > 0) {
		a = as.events.Open(upstream, id)
	}
	made, ruleTallies := found.Made, found.Tallies
	var stale []contracts.Assertion
	if a != nil {
		proposals := proposed.assertions(a)
		if a.Imported != nil {
			made, ruleTallies = importedFindings(a.Imported)
			keepStale(a.Imported, proposals)
		}
		made = append(made, proposals...)
		stale = findWithdrawn(decided, id, a.Row.Harness, made, a.Events())
	}
	return func(b *store.Batch, _ worker.Views) {
		remove(b, current, id)
		remove(b, withdrawn, id)
		if !exists {
			tallies.Delete(b, id)
			return
		}
		tallies.Set(b, id, ruleTallies)
		save(b, withdrawn, id, stale)
		save(b, current, id, made)
	}
}

// remove takes an attempt's assertions out of a table.
func remove(b *store.Batch, table store.Table[[]contracts.Assertion], attempt string) {
	before, had := table.Get(b, attempt)
	if !had {
		return
	}
	for i := range before {
		owners.Delete(b, before[i].ID)
	}
	table.Delete(b, attempt)
}

// save puts an attempt's assertions into a table, with their reviews.
func save(b *store.Batch, table store.Table[[]contracts.Assertion], attempt string, all []contracts.Assertion) {
	if len(all) == 0 {
		return
	}
	applyDecisions(b, attempt, all)
	for i := range all {
		owners.Set(b, all[i].ID, attempt)
	}
	table.Set(b, attempt, all)
}

// applyDecisions applies each of an attempt's decisions to the assertion that it is about.
func applyDecisions(view store.Reader, attempt string, made []contracts.Assertion) {
	for key, d := range decisions.Scan(view, attempt) {
		if i := slices.IndexFunc(made, func(a contracts.Assertion) bool { return a.ID == d.Assertion }); i >= 0 {
			a := &made[i]
			d.Rule = a.Rule
			d.Version = cmp.Or(d.Version, defaultRuleVersions[a.Rule])
			a.Decisions = a.Decisions.With(d)
			a.Position = max(a.Position, store.NumberIn(key))
			a.Review = a.Decisions.Review()
		}
	}
}

// Of returns an attempt's assertions, each with its review: the rules' findings by
// turn, and then the judges' proposals as they were made.
func Of(views worker.Views, attempt string) []contracts.Assertion {
	made, _ := current.Get(views[Name], attempt)
	return made
}

// IncludingWithdrawn returns what [Of] does, followed by the findings that were reviewed and that the rules no longer make.
// Those are stale, and count in no rate.
func IncludingWithdrawn(views worker.Views, attempt string) []contracts.Assertion {
	stale, _ := withdrawn.Get(views[Name], attempt)
	return append(Of(views, attempt), stale...)
}

// Tallies returns each rule's counts of an attempt's flagged and eligible turns, before review.
func Tallies(views worker.Views, attempt string) map[string]contracts.Tally {
	all, _ := tallies.Get(views[Name], attempt)
	return all
}

// JudgmentsOf yields an attempt's judgments, oldest first, with the failed and abstained ones.
func JudgmentsOf(views worker.Views, attempt string) iter.Seq[contracts.Judgment] {
	return values(judgments.Scan(views[Name], attempt))
}

// DecisionsOf yields the decisions about an attempt, oldest first, with the superseded ones.
func DecisionsOf(views worker.Views, attempt string) iter.Seq[contracts.Decision] {
	return values(decisions.Scan(views[Name], attempt))
}

// Samples yields the samples, oldest first.
func Samples(views worker.Views) iter.Seq[contracts.Sample] {
	return values(samples.Scan(views[Name], ""))
}

func values[T any](entries iter.Seq2[string, T]) iter.Seq[T] {
	return func(yield func(T) bool) { entries(func(_ string, value T) bool { return yield(value) }) }
}
