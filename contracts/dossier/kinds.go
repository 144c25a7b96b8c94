package dossier

import (
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/study"
)

// The kinds of fact that an import of a bundle adds, besides judgments, decisions, samples and labels.
var (
	// FactResults has the attempt as its key. The latest holds.
	FactResults = fact.Declare("derived", fact.OwnedByKey[Derived](), fact.PushedLatestHolds, fact.Exported)
	// FactRun has the attempt as its key. It takes no part in a run of the study here.
	FactRun = fact.Declare("derived-run", fact.OwnedByKey[study.Result](), fact.PushedLatestHolds, fact.Exported)
	// FactStudy has the study's name as its key.
	FactStudy = fact.Declare("derived-study", fact.Unowned[Study](), fact.PushedLatestHolds, fact.Exported)
)
