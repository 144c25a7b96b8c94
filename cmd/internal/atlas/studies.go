package atlas

import (
	"net/url"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// maxTrialsShown is the most runs that a matrix draws individually. A larger matrix shows only counts.
const maxTrialsShown = 3000

func handleStudies(pc *pageContext) (any, error) {
	pc.Live = "log"
	all, err := streams.All(pc.ctx, pc.conn, query.Studies, "")
	slices.Reverse(all)
	return all, err
}

type studyPage struct {
	*study.Status `json:",inline"`
	// Results holds the latest attempt of each run, unless there are too many runs.
	Results []*study.Result `json:"results"`
	// LabView is nil unless the study is a lab.
	LabView *labView `json:"-"`
}

func handleStudy(pc *pageContext) (any, error) {
	status, err := streams.One(pc.ctx, pc.conn, query.Study, pc.httpRequest.PathValue("study"))
	if err != nil {
		return nil, err
	}
	pc.Title, pc.Live = status.Study, "log"
	p := &studyPage{Status: status}
	if status.Runs <= maxTrialsShown {
		p.Results, err = streams.All(pc.ctx, pc.conn, query.StudyResults, status.Definition.Name())
		p.Results = slices.DeleteFunc(p.Results, func(r *study.Result) bool { return !r.Latest })
	}
	if err == nil && status.Lab != nil && !pc.api {
		p.LabView, err = pc.loadLab(status)
	}
	return p, err
}

type matrixRow struct {
	Task  string
	Cells []matrixCell
}

type matrixCell struct {
	study.Cell
	// Href lists its attempts, PassedHref the runs that passed, and ErrorsHref those whose verifier broke.
	Href, PassedHref, ErrorsHref string
	Trials                       []trial
}

type trial struct {
	Number int
	// Class is the CSS class of the trial's state or verdict, and Description says the same in words.
	Class, Description, Attempt string
}

func trialOf(r *study.Result) trial {
	t := trial{r.Trial, string(r.State), string(r.State), r.ID}
	switch {
	case r.Skipped != "":
		t.Class = "skipped"
		t.Description = "skipped: " + r.Skipped
	case r.Verified != nil:
		t.Class = string(r.Verdict.Status)
		t.Description = t.Description + ", and " + string(r.Verdict.Status) + " its verifier"
	case r.Verdict != nil && r.Verdict.Status == study.VerifierError:
		t.Class = "broken"
		t.Description = t.Description + ", with a verifier error: " + r.Verdict.Reason
	case r.State == contracts.StateCompleted:
		// A clean exit does not mean that the task was solved.
		t.Class, t.Description = "unverified", "completed, with no verifier's result"
	case r.End != nil:
		t.Class = "stopped"
		t.Description = t.Description + ": " + r.End.Reason
	}
	return t
}

// URL returns the URL of a page that is filtered to this revision's attempts, with further parameters.
func (p *studyPage) URL(path string, pairs ...string) string {
	params := url.Values{"study": {p.Study}, "where": {study.LabelRevision + "=" + p.Revision}}
	for pair := range slices.Chunk(pairs, 2) {
		params.Add(pair[0], pair[1])
	}
	return buildURL(path, params)
}

// RunsURL returns the URL that lists the latest attempt of each run, which is what a tally counts.
func (p *studyPage) RunsURL(pairs ...string) string {
	return p.URL("/attempts", append([]string{"attempts", string(query.LatestAttempts)}, pairs...)...)
}

// cell returns a cell whose links are narrowed by some parameters.
func (p *studyPage) cell(pairs ...string) matrixCell {
	return matrixCell{
		Href:       p.URL("/attempts", pairs...),
		PassedHref: p.RunsURL(append([]string{"verified", "true"}, pairs...)...),
		ErrorsHref: p.RunsURL(append([]string{"verifier", "error"}, pairs...)...),
	}
}

// Matrix gives a row for each task.
func (p *studyPage) Matrix() (rows []matrixRow) {
	results := map[study.Run]*study.Result{}
	for _, r := range p.Results {
		results[r.Run] = r
	}
	for cells := range slices.Chunk(p.Cells, len(p.Definition.Conditions)) {
		row := matrixRow{Task: cells[0].Task}
		for _, c := range cells {
			cell := p.cell("task", c.Task, "condition", c.Condition)
			cell.Cell = c
			for n := 1; n <= p.Definition.Trials && p.Runs <= maxTrialsShown; n++ {
				t := trial{Number: n, Class: "waiting", Description: "waiting"}
				if r := results[study.Run{Study: p.Study, Revision: p.Revision, Task: c.Task, Condition: c.Condition, Trial: n}]; r != nil {
					t = trialOf(r)
				}
				cell.Trials = append(cell.Trials, t)
			}
			row.Cells = append(row.Cells, cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// Totals gives each condition's passes, over all tasks.
func (p *studyPage) Totals() []matrixCell {
	all := make([]matrixCell, len(p.Definition.Conditions))
	for i, condition := range p.Definition.Conditions {
		all[i] = p.cell("condition", condition.ID)
	}
	for i, c := range p.Cells {
		sum := &all[i%len(all)]
		sum.Passed += c.Passed
		sum.Judged += c.Judged
		sum.VerifierErrors += c.VerifierErrors
		sum.Runs += c.Runs
		sum.Waiting += c.Waiting
		sum.Running += c.Running
		sum.Cost = sum.Cost.Plus(c.Cost, false)
		sum.Attempts += c.Attempts
		sum.Seconds += c.Seconds
	}
	return all
}
