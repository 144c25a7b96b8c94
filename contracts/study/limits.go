package study

import (
	"regexp"
	"slices"
)

// The limits of a study. A cell is one task under one condition.
const (
	MaxCells = 10_000
	MaxRuns  = 100_000
)

var idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)

// IsID reports whether a text may be the id of a study, a task or a condition. An id is also a folder's name and part of a subject.
func IsID(text string) bool { return len(text) <= 100 && idPattern.MatchString(text) }

// Sound reports whether a study keeps to the limits that its file would be held to. Any publisher can append a study to the log.
func (s *Study) Sound() bool {
	cells := len(s.Tasks) * len(s.Conditions)
	withinLimits := cells > 0 && cells <= MaxCells && s.Trials > 0 && s.Trials <= MaxRuns/cells
	return withinLimits && IsID(s.ID) && IsID(s.Revision) &&
		!slices.ContainsFunc(s.Tasks, func(t Task) bool { return !IsID(t.ID) }) &&
		!slices.ContainsFunc(s.Conditions, func(c Condition) bool { return !IsID(c.ID) })
}
