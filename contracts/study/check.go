package study

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
)

// The limits of a study.
const (
	maxCells   = 10_000
	maxRuns    = 100_000
	maxSeconds = 365 * 24 * 3600
)

var (
	// An id is also a folder's name and part of a subject.
	idPattern  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)
	envPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// ownVariables are those that the runner sets for each attempt.
var ownVariables = []string{"HOME", "USERPROFILE", "TMPDIR", "EBO_TASK", "EBO_CONDITION", "EBO_TRIAL"}

// Sound reports whether a study from the log, which any publisher can append to,
// keeps to the limits that a file is held to.
func (s *Study) Sound() bool {
	cells := len(s.Tasks) * len(s.Conditions)
	return isID(s.ID) && isID(s.Revision) && cells > 0 && cells <= maxCells && s.Trials > 0 && s.Trials <= maxRuns/cells &&
		!slices.ContainsFunc(s.Tasks, func(t Task) bool { return !isID(t.ID) }) &&
		!slices.ContainsFunc(s.Conditions, func(c Condition) bool { return !isID(c.ID) })
}

func (f *File) check(faults config.Faults, launchers Launchers) {
	if f.Schema != Schema {
		faults.Add("schema", "must be %s", Schema)
	}
	checkID(faults, f.ID, map[string]bool{})
	switch cells := len(f.Tasks) * len(f.Conditions); {
	case f.Trials < 1:
		faults.Add("trials", "must be at least 1")
	case cells > maxCells:
		faults.Add("tasks", "a study may have %d pairs of a task and a condition; split this one", maxCells)
	case f.Trials > maxRuns/max(cells, 1):
		faults.Add("trials", "a study may have %d runs; split this one", maxRuns)
	}
	if !slices.Contains([]Order{Balanced, Sequential, Shuffled}, f.Order) {
		faults.Add("order", "must be %s, %s or %s", Balanced, Sequential, Shuffled)
	} else if f.Order != Shuffled && faults.Given("seed") {
		faults.Add("seed", "has no effect unless order is %s", Shuffled)
	}
	f.Caps.check(faults.In("caps"))
	if len(f.Tasks) == 0 {
		faults.Add("tasks", "a study needs at least one task")
	}
	if len(f.Conditions) == 0 {
		faults.Add("conditions", "a study needs at least one condition")
	}
	tasks, conditions := map[string]bool{}, map[string]bool{}
	for i := range f.Tasks {
		checkID(faults.In("tasks[%d]", i), f.Tasks[i].ID, tasks)
		f.checkTask(faults.In("tasks[%d]", i), &f.Tasks[i])
	}
	for i := range f.Conditions {
		checkID(faults.In("conditions[%d]", i), f.Conditions[i].ID, conditions)
		f.Conditions[i].check(faults.In("conditions[%d]", i), launchers)
	}
}

func checkID(faults config.Faults, id string, taken map[string]bool) {
	switch {
	case id == "":
		faults.Add("id", "is missing")
	case !isID(id):
		faults.Add("id", "may have up to 100 letters, digits and . _ + -, and starts with a letter or digit")
	case taken[id]:
		faults.Add("id", "%q is used twice", id)
	}
	taken[id] = true
}

func (c Caps) check(faults config.Faults) {
	checkSeconds(faults, "seconds", &c.Seconds)
	checkSeconds(faults, "totalSeconds", c.TotalSeconds)
	checkSeconds(faults, "setupSeconds", &c.SetupSeconds)
	if c.USD != nil && *c.USD < 0 {
		faults.Add("usd", "must not be below zero")
	}
	if c.TotalUSD != nil && *c.TotalUSD < 0 {
		faults.Add("totalUsd", "must not be below zero")
	}
	if c.OutputBytes < 1 {
		faults.Add("outputBytes", "must be above zero")
	}
}

func checkSeconds(faults config.Faults, field string, seconds *float64) {
	if seconds != nil && (*seconds < 0.001 || *seconds > maxSeconds) {
		faults.Add(field, "must be above zero, and at most a year")
	}
}

func (c *Condition) check(faults config.Faults, launchers Launchers) {
	checkEnv(faults, c.Env)
	launcher := launchers[c.Harness]
	if launcher == nil {
		faults.Add("harness", "must be one of %s", strings.Join(slices.Sorted(maps.Keys(launchers)), ", "))
		return
	}
	if err := launcher.Check(c.Settings()); err != nil {
		fault, ok := errors.AsType[*contracts.SettingError](err)
		if !ok {
			fault = &contracts.SettingError{Problem: err.Error()}
		}
		faults.Add(string(fault.Setting), "%s", fault.Problem)
	}
}

// checkEnv does not repeat an entry that is no name, as it may be a key.
func checkEnv(faults config.Faults, names []string) {
	for i, name := range names {
		if !envPattern.MatchString(name) {
			faults.In("env[%d]", i).Add("", "must be the name of a variable, without a value; export the value before 'ebo run'")
		} else if slices.Contains(ownVariables, name) {
			faults.In("env[%d]", i).Add("", "each attempt gets a %s of its own; leave it out", name)
		}
	}
}

func isID(text string) bool { return len(text) <= 100 && idPattern.MatchString(text) }
