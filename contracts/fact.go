package contracts

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/fact"
)

// GlobalKey is the key of a fact that is about no one attempt.
const GlobalKey = "all"

// Fact is something that cannot be recomputed from native records.
type Fact struct {
	ID   string         `json:"id"`
	Kind fact.Name      `json:"kind"`
	Key  string         `json:"key"`
	Time Time           `json:"time"`
	Data jsontext.Value `json:"data"`
}

// The kinds of fact whose types are in this package.
var (
	// FactChecks holds all of the user's own commands. The latest fact applies to every attempt.
	FactChecks = fact.Declare("checks", fact.Unowned[[]CheckCommand](), fact.NotPushed, fact.NotExported)
	// FactLabels has the attempt as its key if it labels only one, and otherwise [GlobalKey],
	// so that a large table is not one sync for each row.
	FactLabels = fact.Declare("labels", fact.Erasure[[]Labelling]{Owners: labelled, Without: otherLabellings}, fact.Pushed, fact.Exported)
	// FactJudgment has the attempt as its key.
	FactJudgment = fact.Declare("judgment", fact.OwnedByKey[Judgment](), fact.Pushed, fact.Exported)
	// FactDecision has the attempt as its key.
	FactDecision = fact.Declare("decision", fact.OwnedByKey[Decision](), fact.Pushed, fact.Exported)
	// FactSample has [GlobalKey] as its key. It holds only the ids of attempts, and an erasure leaves those: without one the draw would not be random.
	FactSample = fact.Declare("sample", fact.Unowned[Sample](), fact.Pushed, fact.Exported)
	// FactErasure has [GlobalKey] as its key. Only an operator may append one.
	FactErasure = fact.Declare("erasure", fact.Unowned[Erasure](), fact.NotPushed, fact.NotExported)
	// FactDerivedErasure holds what an internal bundle says its sender has erased, under [GlobalKey].
	FactDerivedErasure = fact.Declare("derived-erasure", fact.Unowned[Erasure](), fact.NotPushed, fact.Exported)
)

func labelled(_ string, labellings []Labelling) (attempts []string) {
	for _, labelling := range labellings {
		attempts = append(attempts, labelling.Attempt)
	}
	return attempts
}

func otherLabellings(labellings []Labelling, erased func(string) bool) *[]Labelling {
	rest := slices.DeleteFunc(labellings, func(labelling Labelling) bool { return erased(labelling.Attempt) })
	if len(rest) == 0 {
		return nil
	}
	return &rest
}
