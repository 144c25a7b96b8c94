package render

import (
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Progress shows a bar on a terminal while a task runs. The zero value shows nothing.
type Progress struct {
	Terminal io.Writer

	mu        sync.Mutex
	container *mpb.Progress
	bar       *mpb.Bar
	task      string
	since     time.Time
}

// progressDelay is how long a task may take without a bar.
const progressDelay = 200 * time.Millisecond

// Show moves the bar.
func (p *Progress) Show(task string, done, total uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.since.IsZero() {
		p.since = time.Now()
	}
	if p.Terminal == nil || time.Since(p.since) < progressDelay {
		return
	}
	if p.task != task {
		p.remove()
		p.task = task
		p.container = mpb.New(mpb.WithOutput(p.Terminal), mpb.WithWidth(40))
		p.bar = p.container.AddBar(0, mpb.PrependDecorators(decor.Name(Line(task)+" ")), mpb.AppendDecorators(decor.Percentage()))
	}
	p.bar.SetTotal(int64(total), false)
	p.bar.SetCurrent(int64(done))
}

// Clear removes the bar, so that other output can be written.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since = time.Time{}
	p.remove()
}

func (p *Progress) remove() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.container.Wait()
		p.bar = nil
		p.task = ""
	}
}

// Wrap returns a writer that clears the bar before it writes to w.
func (p *Progress) Wrap(w io.Writer) io.Writer { return clearingWriter{p, w} }

type clearingWriter struct {
	progress *Progress
	to       io.Writer
}

func (c clearingWriter) Write(data []byte) (int, error) {
	c.progress.Clear()
	return c.to.Write(data)
}
