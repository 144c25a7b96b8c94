package export

import (
	"maps"

	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/study"
)

// The kinds of fact that an import of a bundle adds, besides judgments, decisions, samples, labels and erasures.
var (
	// FactResults has the attempt as its key. The latest fact applies.
	FactResults = fact.Declare("derived", fact.OwnedByKey[Imported](), fact.PushedLatestHolds, fact.Exported)
	// FactRun has the attempt as its key. It takes no part in a run of the study here.
	FactRun = fact.Declare("derived-run",
		fact.Erasure[study.Result]{Owners: fact.OwnedByKey[study.Result]().Owners, Task: study.Result.TaskID},
		fact.PushedLatestHolds, fact.Exported)
	// FactStudy has the study's name as its key.
	FactStudy = fact.Declare("derived-study", fact.Erasure[Study]{Owners: promptedTasks, Without: withoutPrompts}, fact.PushedLatestHolds, fact.Exported)
)

func promptedTasks(_ string, s Study) (tasks []string) {
	for task := range s.Prompts {
		tasks = append(tasks, s.Definition.TaskID(task))
	}
	return tasks
}

func withoutPrompts(s Study, erased func(string) bool) *Study {
	maps.DeleteFunc(s.Prompts, func(task, _ string) bool { return erased(s.Definition.TaskID(task)) })
	if len(s.Prompts) == 0 {
		s.ConditionPrompts = nil
		s.Definition.Lab.ForgetInputs()
	}
	return &s
}
