package render

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/app/baseline"
	"github.com/ebo/ebo/contracts"
)

// BaselineRecorded says what was added to a baseline.
func (p *Printer) BaselineRecorded(r baseline.Recorded) {
	p.Say("Recorded %s of %s in %s, which now has %d.", Count(r.Samples, "run"), Count(r.Tasks, "task"), Line(r.Path), r.Total)
	if r.Retries > 0 {
		p.Say("Counted as retries, because another has the same task and trial: %s.", Count(r.Retries, "attempt"))
	}
	if r.Unverified > 0 {
		p.Say("Nothing checked the work of %s.", Count(r.Unverified, "run"))
	}
}

var statusWords = map[baseline.Status]string{
	baseline.Pass: "pass", baseline.Regression: "regression", baseline.Insufficient: "too little data", baseline.NotComparable: "not comparable",
}

// checkSummary says whether the runs are worse than the baseline, and in what.
func checkSummary(r *baseline.Result) string {
	var worse []string
	undecided := 0
	for _, c := range r.Checks {
		if c.Status == baseline.Regression {
			worse = append(worse, c.Metric)
		} else if c.Status != baseline.Pass {
			undecided++
		}
	}
	all := Count(len(r.Checks), "check")
	switch {
	case r.Status == baseline.Pass:
		return "No regression: " + all + " passed."
	case len(r.Checks) == 0:
		return "Undecided: there is nothing to check."
	case len(worse) == 0:
		return fmt.Sprintf("Undecided: %d of %s could not be made.", undecided, all)
	}
	summary := fmt.Sprintf("Regression in %s: %d of %s failed", strings.Join(slices.Compact(slices.Sorted(slices.Values(worse))), ", "), len(worse), all)
	if undecided > 0 {
		summary += fmt.Sprintf(", and %d could not be made", undecided)
	}
	return summary + "."
}

func formatEstimate(e baseline.Estimate, unit string) string {
	return fmt.Sprintf("%s%s (%d)", lowerBoundMark(contracts.Observation{Lacking: e.Lacking}), formatMeasure(e.Value, unit), e.Samples)
}

func formatLimits(c baseline.Check) string {
	var bounds []string
	if c.Low != nil {
		bounds = append(bounds, "≥ "+formatMeasure(c.Low, c.Unit))
	}
	if c.High != nil {
		bounds = append(bounds, "≤ "+formatMeasure(c.High, c.Unit))
	}
	return strings.Join(bounds, ", ")
}

func checkGrids(r *baseline.Result, escape func(string) string) []*grid {
	g := &grid{headers: []string{"task", "metric", "status", ">baseline (runs)", ">current (runs)", ">allowed"}}
	for _, c := range r.Checks {
		metric := c.Metric
		if c.Statistic == "median" {
			metric += ", median"
		}
		g.add(escape(Line(c.Task)), escape(Line(metric)), statusWords[c.Status], formatEstimate(c.Baseline, c.Unit), formatEstimate(c.Current, c.Unit), formatLimits(c))
	}
	return []*grid{g}
}

// checkNotes explains the undecided checks. A reason that applies to a whole task is given once.
func checkNotes(r *baseline.Result) (notes []string) {
	for _, c := range r.Checks {
		switch {
		case c.Status == baseline.NotComparable || c.Current.Runs == 0:
			notes = append(notes, c.Task+": "+c.Reason+".")
		case c.Status == baseline.Insufficient:
			notes = append(notes, c.Task+", "+c.Metric+": "+c.Reason+".")
		}
	}
	for _, note := range r.Notes {
		notes = append(notes, "Note: "+note+".")
	}
	return slices.Compact(notes)
}

// BaselineCheck writes the result of checking runs against a baseline.
func (p *Printer) BaselineCheck(r *baseline.Result) {
	p.Say("%s\n", p.bold(Line(checkSummary(r))))
	p.tablesAndNotes(checkGrids(r, noEscape), checkNotes(r))
}

// BaselineMarkdown is like [Printer.BaselineCheck], for a job's summary or a pull request.
func BaselineMarkdown(out io.Writer, r *baseline.Result) {
	fmt.Fprintf(out, "**%s**\n\n", escapeMarkdown(Line(checkSummary(r))))
	markdown(out, checkGrids(r, escapeMarkdown), checkNotes(r))
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// BaselineJUnit writes a test case for each check. An undecided check is an error, or is skipped if the thresholds allow it.
func BaselineJUnit(out io.Writer, r *baseline.Result) {
	suite := junitSuite{Name: "ebo baseline", Tests: len(r.Checks)}
	for _, c := range r.Checks {
		values := fmt.Sprintf("%s: baseline %s, current %s", c.Statistic, formatEstimate(c.Baseline, c.Unit), formatEstimate(c.Current, c.Unit))
		test := junitCase{Class: Line(c.Task), Name: Line(c.Metric), Output: values}
		message := &junitMessage{Line(string(c.Status) + ": " + c.Reason)}
		switch {
		case c.Status == baseline.Pass:
		case c.Status == baseline.Regression:
			message.Message += "; " + values + ", allowed " + formatLimits(c)
			test.Failure = message
			suite.Failures++
		case r.AllowUndecided:
			test.Skipped = message
			suite.Skipped++
		default:
			test.Error = message
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, test)
	}
	text, _ := xml.MarshalIndent(struct { // marshalling strings and numbers cannot fail
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	fmt.Fprintf(out, "%s%s\n", xml.Header, text)
}
