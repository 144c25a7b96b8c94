package query

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// The queries about studies.
// A revision is named ID@REVISION, where a prefix of the revision will do,
// or ID alone for the one that was run last.
const (
	// Studies gives every revision of the study with an id, or without one of all studies, oldest first.
	Studies Query[string, study.Summary] = contracts.QuerySubjects + "studies"
	// Study gives the state of a revision: its matrix, its ledger and its runners.
	Study Query[string, *study.Status] = contracts.QuerySubjects + "study"
	// StudyResults gives a revision's attempts and skipped runs, run by run.
	StudyResults Query[string, *study.Result] = contracts.QuerySubjects + "study-results"
	// StudyResult gives the attempt with exactly this id, if a runner launched it. It leaves Latest unset.
	StudyResult Query[string, *study.Result] = contracts.QuerySubjects + "study-result"
	// StudyUsage gives what a revision has used of its caps, with running attempts up to a time.
	StudyUsage Query[study.UsageRequest, study.Usage] = contracts.QuerySubjects + "study-usage"
	// Runners gives the runners of all studies.
	Runners Query[struct{}, *study.Presence] = contracts.QuerySubjects + "runners"
)
