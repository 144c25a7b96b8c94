package render

import (
	"fmt"
	"io"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ebo/ebo/contracts/study"
)

// StudyProgress shows a study's progress: a line for each attempt that ends, and on a
// terminal also a bar for each cell. It is safe for concurrent use.
type StudyProgress struct {
	Printer
	Terminal io.Writer

	mu        sync.Mutex
	trials    int
	container *mpb.Progress
	bars      []*mpb.Bar
	// barTexts maps the index of each bar to the text that follows it.
	barTexts sync.Map
}

// maxBars is how many cells fit on a screen. A larger study has one bar.
const maxBars = 20

// Begin says how many runs have ended, and adds the bars.
func (p *StudyProgress) Begin(s *study.Status, rerunFailed bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trials = s.Definition.Trials
	p.Say("%s", Line(fmt.Sprintf("%s, revision %s: %s, of which %d have ended and %d are running",
		s.Study, s.Revision, Count(s.Runs, "run"), s.Ended()-s.Interrupted, s.Running)))
	p.otherRevisions(s)
	nothingToRun := s.Waiting+s.Running+s.Interrupted == 0 && !rerunFailed
	if p.Terminal == nil || nothingToRun {
		return
	}
	p.container = mpb.New(mpb.WithOutput(p.Terminal), mpb.WithWidth(24))
	p.Out = p.container
	for i, cell := range barsOf(s) {
		p.bars = append(p.bars, p.container.AddBar(0,
			mpb.PrependDecorators(decor.Name(truncate(cell.Task+" "+cell.Condition, 40)+" ", decor.WCSyncWidthR)),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				barText, _ := p.barTexts.LoadOrStore(i, "")
				return barText.(string)
			})),
		))
	}
	p.update(s)
}

func barsOf(s *study.Status) []study.Cell {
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
		if cell.Judged > 0 {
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
	line := fmt.Sprintf("%s %s under %s, trial %d of %d: %s in %s",
		idPrefix(r.ID, shortID), r.Task, r.Condition, r.Trial, p.trials, formatState(r), formatSeconds(r.Seconds))
	if r.Verified != nil && *r.Verified {
		line += "; passed"
	}
	if reason := failureReason(r); reason != "" {
		line += "; " + truncate(reason, 300)
	}
	p.Notice(line)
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
