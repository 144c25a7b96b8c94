package atlas

import (
	"net/url"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// maxTrialsShown is the most runs that a matrix draws one by one. A larger one has its tallies.
const maxTrialsShown = 3000

func studyList(v *visit) (any, error) {
	v.Live = "log"
	all, err := streams.All(v.ctx, v.conn, query.Studies, "")
	slices.Reverse(all)
	return all, err
}

type studyPage struct {
	*study.Status `json:",inline"`
	// Results holds the latest attempt of each run, unless there are too many runs.
	Results []*study.Result `json:"results"`
}

func studyMatrix(v *visit) (any, error) {
	status, err := streams.One(v.ctx, v.conn, query.Study, v.request.PathValue("study"))
	if err != nil {
		return nil, err
	}
	v.Title, v.Live = status.Study, "log"
	p := &studyPage{Status: status}
	if status.Runs <= maxTrialsShown {
		p.Results, err = streams.All(v.ctx, v.conn, query.StudyResults, status.Definition.Name())
		p.Results = slices.DeleteFunc(p.Results, func(r *study.Result) bool { return !r.Latest })
	}
	return p, err
}

type matrixRow struct {
	Task  string
	Cells []matrixCell
}

type matrixCell struct {
	study.Cell
	Href   string
	Trials []trial
}

type trial struct {
	Number int
	// Look is a state or a verdict, and Says puts it in words.
	Look, Says, Attempt string
}

func trialOf(r *study.Result) trial {
	t := trial{r.Trial, string(r.State), string(r.State), r.ID}
	switch {
	case r.Skipped != "":
		t.Look, t.Says = "skipped", "skipped: "+r.Skipped
	case r.Verified != nil:
		t.Look, t.Says = string(r.Verdict.Status), t.Says+", and "+string(r.Verdict.Status)+" its verifier"
	case r.State == contracts.StateCompleted:
		// To end cleanly is not to pass.
		t.Look, t.Says = "unverified", "completed, with no verifier's result"
	case r.End != nil:
		t.Look, t.Says = "stopped", t.Says+": "+r.End.Reason
	}
	return t
}

// To returns the address of some of the revision's attempts.
func (p *studyPage) To(path string, pairs ...string) string {
	params := url.Values{"study": {p.Study}, "where": {study.LabelRevision + "=" + p.Revision}}
	for pair := range slices.Chunk(pairs, 2) {
		params.Add(pair[0], pair[1])
	}
	return address(path, params)
}

// Matrix gives a row for each task.
func (p *studyPage) Matrix() (rows []matrixRow) {
	tried := map[study.Run]*study.Result{}
	for _, r := range p.Results {
		tried[r.Run] = r
	}
	for cells := range slices.Chunk(p.Cells, len(p.Definition.Conditions)) {
		row := matrixRow{Task: cells[0].Task}
		for _, c := range cells {
			cell := matrixCell{Cell: c, Href: p.To("/attempts", "task", c.Task, "condition", c.Condition)}
			for n := 1; n <= p.Definition.Trials && p.Runs <= maxTrialsShown; n++ {
				t := trial{Number: n, Look: "waiting", Says: "waiting"}
				if r := tried[study.Run{Study: p.Study, Revision: p.Revision, Task: c.Task, Condition: c.Condition, Trial: n}]; r != nil {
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
	for i, c := range p.Cells {
		sum := &all[i%len(all)]
		sum.Passed, sum.Judged, sum.Href = sum.Passed+c.Passed, sum.Judged+c.Judged, p.To("/attempts", "condition", c.Condition)
		sum.Runs, sum.Waiting, sum.Running, sum.Cost = sum.Runs+c.Runs, sum.Waiting+c.Waiting, sum.Running+c.Running, sum.Cost.Plus(c.Cost, false)
		sum.Attempts, sum.Seconds = sum.Attempts+c.Attempts, sum.Seconds+c.Seconds
	}
	return all
}
