package scrub

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Input is a text for [Scrubber.Text], or a command line for [Scrubber.Command].
type Input struct {
	Text      string
	IsCommand bool
}

// Batch holds texts that were sanitized ahead of their use. It is out of date once its scrubber has learnt more.
type Batch struct {
	scrubber *Scrubber
	outputs  map[Input]*output
}

type output struct {
	text    string
	removed map[string]int
}

// Batch sanitizes texts on all cores, and equal ones only once.
func (s *Scrubber) Batch(inputs []Input) Batch {
	b := Batch{s, map[Input]*output{}}
	var distinct []Input
	for _, in := range inputs {
		if b.outputs[in] == nil {
			b.outputs[in] = &output{}
			distinct = append(distinct, in)
		}
	}
	s.InParallel(len(distinct), func(worker *Scrubber, i int) {
		out := b.outputs[distinct[i]]
		out.text = worker.sanitize(distinct[i])
		if len(worker.removed) > 0 {
			out.removed, worker.removed = worker.removed, map[string]int{}
		}
	})
	return b
}

// Sanitize returns and counts what the scrubber would. The input need not be one of the batch.
func (b Batch) Sanitize(in Input) string {
	out := b.outputs[in]
	if out == nil {
		return b.scrubber.sanitize(in)
	}
	for kind, n := range out.removed {
		b.scrubber.Count(Kind(kind), n)
	}
	return out.text
}

func (s *Scrubber) sanitize(in Input) string {
	if in.IsCommand {
		return s.Command(in.Text)
	}
	return s.Text(in.Text)
}

// InParallel calls do for each i below n, on all cores, and waits for that. Each core has a worker that knows what s does,
// and has counts of its own. A worker may sanitize and scan texts. It must not learn, nor be given an [Scrubber.ID].
func (s *Scrubber) InParallel(n int, do func(worker *Scrubber, i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		worker := *s
		worker.keyedHash, worker.removed, worker.scanCache = newKeyedHash(s.salt), map[string]int{}, map[string]Kind{}
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(&worker, i)
			}
		})
	}
	workers.Wait()
}
