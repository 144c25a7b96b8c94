package studyfile

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/study"
)

const maxSeconds = 365 * 24 * 3600

var envPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// runnerVariables are the variables that the runner sets for each attempt.
var runnerVariables = []string{"HOME", "USERPROFILE", "TMPDIR", "EBO_TASK", "EBO_CONDITION", "EBO_TRIAL"}

func (f *File) check(faults config.Faults, launchers Launchers) {
	if f.Schema != Schema {
		faults.Add("schema", "must be %s", Schema)
	}
	CheckID(faults, f.ID, map[string]bool{})
	cells := len(f.Tasks) * len(f.Conditions)
	switch {
	case f.Trials < 1:
		faults.Add("trials", "must be at least 1")
	case cells > study.MaxCells:
		faults.Add("tasks", "a study may have %d pairs of a task and a condition; split this one", study.MaxCells)
	case f.Trials > study.MaxRuns/max(cells, 1):
		faults.Add("trials", "a study may have %d runs; split this one", study.MaxRuns)
	}
	if !slices.Contains([]study.Order{study.Balanced, study.Sequential, study.Shuffled}, f.Order) {
		faults.Add("order", "must be %s, %s or %s", study.Balanced, study.Sequential, study.Shuffled)
	} else if f.Order != study.Shuffled && faults.Given("seed") {
		faults.Add("seed", "has no effect unless order is %s", study.Shuffled)
	}
	checkCaps(faults.In("caps"), f.Caps)
	if len(f.Tasks) == 0 {
		faults.Add("tasks", "a study needs at least one task")
	}
	if len(f.Conditions) == 0 {
		faults.Add("conditions", "a study needs at least one condition")
	}
	tasks := map[string]bool{}
	conditions := map[string]bool{}
	for i := range f.Tasks {
		CheckID(faults.In("tasks[%d]", i), f.Tasks[i].ID, tasks)
		f.checkTask(faults.In("tasks[%d]", i), &f.Tasks[i])
	}
	for i := range f.Conditions {
		CheckID(faults.In("conditions[%d]", i), f.Conditions[i].ID, conditions)
		f.checkCondition(faults.In("conditions[%d]", i), &f.Conditions[i], launchers)
	}
}

// CheckID checks the field id, and adds it to those that are taken.
func CheckID(faults config.Faults, id string, taken map[string]bool) {
	switch {
	case id == "":
		faults.Add("id", "is missing")
	case !study.IsID(id):
		faults.Add("id", "may have up to 100 letters, digits and . _ + -, and starts with a letter or digit")
	case taken[id]:
		faults.Add("id", "%q is used twice", id)
	}
	taken[id] = true
}

func checkCaps(faults config.Faults, c study.Caps) {
	CheckSeconds(faults, "seconds", &c.Seconds)
	CheckSeconds(faults, "totalSeconds", c.TotalSeconds)
	CheckSeconds(faults, "setupSeconds", &c.SetupSeconds)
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

// CheckSeconds checks a time limit, unless it is nil.
func CheckSeconds(faults config.Faults, field string, seconds *float64) {
	if seconds != nil && (*seconds < 0.001 || *seconds > maxSeconds) {
		faults.Add(field, "must be above zero, and at most a year")
	}
}

func (f *File) checkCondition(faults config.Faults, c *Condition, launchers Launchers) {
	if len(c.Prompt) > maxPrompt {
		faults.Add("prompt", "is larger than the limit of %d MiB", maxPrompt>>20)
	}
	f.checkFiles(faults, c.Files)
	CheckLaunch(faults, &c.Condition, launchers)
}

// CheckLaunch checks what a condition says of its harness.
func CheckLaunch(faults config.Faults, c *study.Condition, launchers Launchers) {
	CheckEnv(faults, c.Env)
	launcher := launchers[c.Harness]
	if launcher == nil {
		faults.Add("harness", "must be one of %s", strings.Join(slices.Sorted(maps.Keys(launchers)), ", "))
		return
	}
	if launcher.Program().Name == "" && c.Executable == "" {
		faults.Add("executable", "is missing; name the program to run, and give its arguments as args")
	}
	if err := launcher.Check(c.Settings()); err != nil {
		fault, ok := errors.AsType[*contracts.SettingError](err)
		if !ok {
			fault = &contracts.SettingError{Problem: err.Error()}
		}
		faults.Add(string(fault.Setting), "%s", fault.Problem)
	}
}

// maxFileBytes is the size of the largest file that a condition may put into the workspace.
const maxFileBytes = 1 << 30

func (f *File) checkFiles(faults config.Faults, files map[string]string) {
	taken := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		in, clean := faults.In("files.%s", name), path.Clean(name)
		switch {
		case !filepath.IsLocal(name) || clean == "." || strings.HasSuffix(name, "/") || strings.Contains(name, `\`):
			in.Add("", "must be the path of a file inside the workspace, such as AGENTS.md or docs/rules.md")
		case slices.Contains(strings.Split(strings.ToLower(clean), "/"), ".git"):
			in.Add("", "cannot lie in .git")
		case taken[clean]:
			in.Add("", "is given twice")
		case files[name] == "":
			in.Add("", "needs the file to put there")
		default:
			if info := f.stat(in, files[name], false); info != nil && info.Size() > maxFileBytes {
				in.Add("", "%s is larger than the limit of %d GiB", files[name], maxFileBytes>>30)
			}
		}
		taken[clean] = true
	}
}

// CheckEnv checks the field env, which lists names of variables.
func CheckEnv(faults config.Faults, names []string) {
	for i, name := range names {
		CheckVariable(faults, fmt.Sprintf("env[%d]", i), name)
	}
}

// CheckVariable checks the name of a variable. It does not quote an invalid one, which may contain an API key.
func CheckVariable(faults config.Faults, field, name string) {
	if !envPattern.MatchString(name) {
		faults.Add(field, "must be the name of a variable, without a value; export the value before 'ebo run'")
	} else if slices.Contains(runnerVariables, name) {
		faults.Add(field, "each attempt gets a %s of its own; leave it out", name)
	}
}
