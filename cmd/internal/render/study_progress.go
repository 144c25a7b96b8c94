package render

import (
	"fmt"
	"io"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner"
)

// StudyProgress shows a study's progress: a line for each attempt that ends, and on a
// terminal also a bar for each cell. It is safe for concurrent use.
type StudyProgress struct {
	Printer
	Terminal io.Writer

	mu         sync.Mutex
	definition study.Study
	container  *mpb.Progress
	bars       []*mpb.Bar
	// barTexts maps the index of each bar to the text that follows it.
	barTexts sync.Map
}

// maxBars is how many cells fit on a screen. A larger study has one bar.
const maxBars = 20

// Begin says what there is to do, and adds the bars.
func (p *StudyProgress) Begin(plan *runner.Plan, selection runner.Selection) {
	s := &plan.Status
	p.mu.Lock()
	defer p.mu.Unlock()
	p.definition = s.Definition
	lab, runs := s.Definition.Lab, Count(s.Runs, "run")
	if lab != nil && lab.DryRun {
		return
	}
	if lab != nil {
		runs = describeLanes(lab)
	}
	work := fmt.Sprintf("%d to run", len(plan.Left))
	if selection.Reverify {
		work = "no agent runs"
	} else if s.Running > 0 {
		work += fmt.Sprintf(", and %d running already", s.Running)
	}
	p.Say("%s", Line(fmt.Sprintf("%s, revision %s: %s; %s.", s.Study, s.Revision, runs, work)))
	p.planNotes(plan)
	if selection.Reverify && s.Attempts == 0 {
		p.Say("No run of the study as it is now has finished, so there is nothing to verify.")
	}
	if p.Terminal == nil || selection.Reverify || len(plan.Left)+s.Running == 0 {
		return
	}
	p.container = mpb.New(mpb.WithOutput(p.Terminal), mpb.WithWidth(24))
	p.Out = p.container
	for i, cell := range barsOf(s) {
		p.bars = append(p.bars, p.container.AddBar(0,
			mpb.PrependDecorators(decor.Name(truncate(joinGiven(" ", cell.Task, cell.Condition), 40)+" ", decor.WCSyncWidthR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				barText, _ := p.barTexts.LoadOrStore(i, "")
				return barText.(string)
			})),
		))
	}
	p.update(s)
}

func barsOf(s *study.Status) []study.Cell {
	if s.Lab != nil {
		return []study.Cell{{Task: "lanes", Tally: s.Tally}}
	}
	if len(s.Cells) > maxBars {
		return []study.Cell{{Task: Count(len(s.Cells), "cell"), Tally: s.Tally}}
	}
	return s.Cells
}

// WantsUpdates reports whether there is a terminal to draw bars on.
func (p *StudyProgress) WantsUpdates() bool { return p.Terminal != nil }

// Update moves the bars, which show the work of all runners.
func (p *StudyProgress) Update(s *study.Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.update(s)
}

func (p *StudyProgress) update(s *study.Status) {
	for i, cell := range barsOf(s)[:len(p.bars)] {
		barText := fmt.Sprintf("%d of %d", cell.Ended(), cell.Runs)
		if cell.Judged > 0 && s.Lab != nil {
			barText += fmt.Sprintf(", %d %s", cell.Passed, reachedGoal)
		} else if cell.Judged > 0 {
			barText += fmt.Sprintf(", %d passed", cell.Passed)
		}
		if cell.Running > 0 {
			barText += fmt.Sprintf(", %d running", cell.Running)
		}
		p.barTexts.Store(i, barText)
		p.bars[i].SetTotal(int64(cell.Runs), false)
		p.bars[i].SetCurrent(int64(cell.Ended()))
	}
}

// Ended writes the line of one attempt.
func (p *StudyProgress) Ended(r *study.Result) {
	if lab := p.definition.Lab; lab != nil {
		if !lab.DryRun {
			p.Notice(laneEnded(p.definition, r))
		}
		return
	}
	line := fmt.Sprintf("%s: %s in %s", p.runName(r), formatState(r), formatSeconds(r.Seconds))
	if reason := r.FailureReason(); reason != "" {
		line += "; " + truncate(reason, 300)
	}
	if v := r.Verdict; v != nil && v.Status != study.NotRun {
		line += "; " + describeVerdict(v)
	}
	p.Notice(line)
}

// Reverified writes the line of an attempt that has a new verdict.
func (p *StudyProgress) Reverified(r *study.Result, v *study.Verdict) {
	line := fmt.Sprintf("%s: verified again; %s", p.runName(r), describeVerdict(v))
	if before := r.Verdict; before != nil && before.Status != v.Status && before.Status != study.NotRun {
		line += "; before: " + verdictWords[before.Status]
	}
	p.Notice(line)
}

func (p *StudyProgress) runName(r *study.Result) string {
	return fmt.Sprintf("%s %s under %s, trial %d of %d", idPrefix(r.ID, shortID), r.Task, r.Condition, r.Trial, p.definition.Trials)
}

// verdictWords say what a verdict means, in words that cannot be taken for an attempt's state.
var verdictWords = map[study.VerdictStatus]string{
	study.Passed: "passed", study.Failed: "did not pass", study.Scored: "scored", study.VerifierError: "no verdict",
}

func describeVerdict(v *study.Verdict) string {
	text := verdictWords[v.Status]
	if v.Score != nil {
		text += " with " + formatScore(*v.Score)
	}
	if v.Status == study.Failed || v.Status == study.VerifierError {
		text += " (" + truncate(verdictDetail(v), 300) + ")"
	}
	return text
}

// Notice writes a line above the bars.
func (p *StudyProgress) Notice(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Say("%s", Line(line))
}

// End removes the bars.
func (p *StudyProgress) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.container != nil {
		for _, bar := range p.bars {
			bar.Abort(true)
		}
		p.container.Wait()
		p.container, p.bars = nil, nil
		p.Out = p.Terminal
	}
	if p.Terminal != nil {
		p.Say("")
	}
}
