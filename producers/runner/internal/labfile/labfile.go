// Package labfile reads and checks a lab's manifest, with its scenario and personas, and turns it into a study. docs/labs.md describes the format.
package labfile

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

// Schema names the format of a manifest.
const Schema = "humanish.lab.v2"

// Options is what the command line says of a lab.
type Options struct {
	// Local lets a manifest that asks for a hosted sandbox run here. Live runs one that asks for a dry run.
	Local, Live bool
}

// Lab is a manifest as a study that has yet to be frozen.
type Lab struct {
	// Study lacks its revision and its digests.
	Study study.Study
	// Prompt is the task's. ConditionPrompts go before it, in the order of the conditions, and are only for a terminal product.
	Prompt           string
	ConditionPrompts []string
	// CloneURL or Tree, if set, is where the app's files come from.
	CloneURL string
	Tree     *Tree
	// Warnings name the fields that have no effect, each with its file and line.
	Warnings []string
}

// IsLab reports whether a file says that it is a lab, of any version.
func IsLab(path string) bool {
	var head struct {
		Schema string `json:"schema"`
	}
	_ = config.Load(os.Open, path, &head, nil) // every other field is a fault here
	return strings.HasPrefix(head.Schema, "humanish.lab.")
}

// reader is the state of one Load.
type reader struct {
	manifest
	Options
	launchers studyfile.Launchers
	faults    config.Faults
	actor     *actor
	route     route
	out       *Lab
	lab       *study.Lab
	task      *study.Task
	personas  map[string]string
	// errs holds the faults of each file.
	errs []error
}

// Load reads a manifest. The files that it names are looked for in the working directory.
func Load(path string, options Options, launchers studyfile.Launchers) (*Lab, error) {
	r := &reader{Options: options, launchers: launchers, personas: map[string]string{}}
	r.out = &Lab{Study: study.Study{Trials: 1, Order: study.Sequential, Caps: studyfile.DefaultCaps(), Tasks: []study.Task{{}}, Lab: &study.Lab{}}}
	r.lab, r.task = r.out.Study.Lab, &r.out.Study.Tasks[0]
	r.load(path, &r.manifest, r.read)
	return r.out, errors.Join(r.errs...)
}

// load reads one file, and keeps its faults and its warnings.
func (r *reader) load(path string, into any, check func(config.Faults)) {
	data, err := config.Read(os.Open, path)
	if err == nil {
		var warnings []string
		warnings, err = config.ParseWithWarnings(path, data, into, check)
		r.out.Warnings = slices.Concat(warnings, r.out.Warnings)
	}
	r.errs = slices.Insert(r.errs, 0, err)
}

func (r *reader) read(faults config.Faults) {
	r.faults = faults
	// In these, a field that was dropped would leave a limit or a check out.
	faults.WarnOfUnknownFields("caps", "policies", "comms", "localTree", "success", "stopWhen")
	if r.Schema != Schema {
		faults.Add("schema", "must be %s", Schema)
	}
	studyfile.CheckID(faults, r.ID, map[string]bool{})
	r.out.Study.ID, r.task.ID, r.lab.Title = r.ID, r.ID, r.Title
	r.oneOf("scenario.mode", r.Scenario.Mode, "dry-run", "live")
	r.lab.DryRun = r.Scenario.Mode != "live" && !r.Live
	if !r.chooseRoute() {
		return
	}
	r.checkRules("", refusedFields, unusedFields)
	r.checkValues()
	r.readTarget()
	r.readSubject()
	r.readCaps()
	r.readActor()
	r.readWorld()
}

// oneOf checks a field that may be left out.
func (r *reader) oneOf(field, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		r.faults.Add(field, "must be %s", strings.Join(allowed, " or "))
	}
}

// seconds converts a field in milliseconds.
func (r *reader) seconds(field string, ms *float64, otherwise float64) float64 {
	if ms == nil {
		return otherwise
	}
	seconds := *ms / 1000
	studyfile.CheckSeconds(r.faults, field, &seconds)
	return seconds
}

func (r *reader) readTarget() {
	target := r.Execution.Target
	r.oneOf("execution.target", target, "local", "e2b-desktop", "e2b-terminal")
	if r.route&terminal != 0 {
		target = cmp.Or(target, "e2b-terminal")
	}
	switch {
	case target == "e2b-terminal" && r.route&terminal == 0, target == "e2b-desktop" && r.route&terminal != 0:
		r.faults.Add("execution.target", "%s does not fit the subject %s", target, r.Subject.Source)
	case strings.HasPrefix(target, "e2b-") && !r.Local:
		r.faults.Add("execution.target", "the lab is meant for a hosted sandbox (%s), and ebo has none. Here its commands would run as you, "+
			"with your files and your network. Read them, and add --local to allow that", target)
	}
	if r.Execution.Desktop.Browser == "firefox" {
		r.faults.Add("execution.desktop.browser", "ebo drives only Chromium and Chrome, and not Firefox")
	} else {
		r.oneOf("execution.desktop.browser", r.Execution.Desktop.Browser, "default", "chrome", "chromium")
	}
}

func (r *reader) readCaps() {
	c := &r.out.Study.Caps
	c.Seconds = r.seconds("execution.timeoutMs", r.Execution.TimeoutMs, 30*60)
	for _, part := range []string{"execution.caps", "scenario.caps"} {
		given, faults := r.Execution.Caps, r.faults.In("%s", part)
		if part == "scenario.caps" {
			given = r.Scenario.Caps
		}
		c.USD = lowerCap(faults, "maxUsd", c.USD, given.MaxUSD)
		c.TotalUSD = lowerCap(faults, "maxTotalUsd", c.TotalUSD, given.MaxTotalUSD)
		if given.MaxMinutes != nil {
			seconds := *given.MaxMinutes * 60
			studyfile.CheckSeconds(faults, "maxMinutes", &seconds)
			c.Seconds = min(c.Seconds, seconds)
		}
		if given.MaxJobs != nil {
			faults.Warn("maxJobs", "has no effect: ebo cannot count a product's jobs")
		}
		if given.MaxUSD != nil && *given.MaxUSD == 0 && r.route&scripted == 0 {
			faults.Warn("maxUsd", "the participant's own tokens count, so with 0 a live lane is stopped after its first response")
		}
	}
	if r.route&scripted != 0 {
		c.USD, c.TotalUSD = nil, nil // it asks no model, so every cap on spend holds
	}
}

func lowerCap(faults config.Faults, field string, have, given *float64) *float64 {
	switch {
	case given == nil:
		return have
	case *given < 0:
		faults.Add(field, "must not be below zero")
	case have != nil && *have < *given:
		return have
	}
	return given
}
