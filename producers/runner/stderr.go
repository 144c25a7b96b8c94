package runner

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts/study"
)

// errorLinePattern matches the line of an error, and the next one too if it ends in a colon.
var errorLinePattern = regexp.MustCompile(`(?im)^\s*(\w*error|fatal|panic)\b(.*:\r?\n)?.*$`)

// errorLine returns the line of a program's stderr that best says why it failed. The very last one is often a hint or the end of a stack trace.
func errorLine(stderr string) string {
	lines := errorLinePattern.FindAllString(stderr, -1)
	if lines == nil {
		lines = strings.Split(strings.TrimSpace(stderr), "\n")
	}
	return strings.Join(strings.Fields(lines[len(lines)-1]), " ")
}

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
