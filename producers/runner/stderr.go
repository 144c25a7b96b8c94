package runner

import (
	"bytes"
	"io"

	"github.com/ebo/ebo/contracts/study"
)

// warningWatcher passes on a harness's stderr, and stops the harness if it warns at its start that it ignores a setting. The
// attempt would otherwise be counted under a condition that it did not have.
type warningWatcher struct {
	io.Writer
	marker string
	stop   func(error)

	head  []byte
	found error
}

func (w *warningWatcher) Write(data []byte) (int, error) {
	const headBytes = 16 << 10
	if w.marker != "" && w.found == nil && len(w.head) < headBytes {
		w.head = append(w.head, data...)
		w.search()
	}
	return w.Writer.Write(data)
}

func (w *warningWatcher) search() {
	for line := range bytes.Lines(w.head) {
		if bytes.Contains(line, []byte(w.marker)) {
			w.found = stopError{study.Broken, "the harness does not know a setting of the condition: " + string(bytes.TrimSpace(line))}
			w.stop(w.found)
			return
		}
	}
}
