package subject

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/process"
)

// launch starts a shell command, and returns a channel for its exit code, which is -1 if it was ended. What the command leaves
// running, such as a database, lasts until the app stops.
func (a *App) launch(name, command string) <-chan int {
	// The outer shell reports the exit code, and then waits, since its end would be that of all its descendants.
	const reportAndWait = `sh -c "$1" >&2 </dev/null; echo $?; read -r _`
	a.log.begin(name)
	stdin, keepOpen := io.Pipe()
	report, stdout := io.Pipe()
	exit := make(chan int, 1)
	a.running.Go(func() {
		process.Run(a.ctx, process.Command{
			Path: "sh", Args: []string{"-c", reportAndWait, "sh", command}, Dir: a.config.Dir, Env: a.env, Stdin: stdin, Stdout: stdout, Stderr: &a.log,
		})
		_ = stdout.Close()
		_ = keepOpen.Close()
	})
	a.running.Go(func() {
		code := -1
		_, _ = fmt.Fscanln(report, &code)
		exit <- code
		_, _ = io.Copy(io.Discard, report)
	})
	return exit
}

// maxLog bounds what is kept of the commands' output.
const maxLog = 4 << 20

// logBuffer holds the output of all commands, and loses the middle of one that grows too long. It is safe for concurrent use.
type logBuffer struct {
	mu   sync.Mutex
	text []byte
}

const commandMark = "\n== "

func (l *logBuffer) begin(name string) { fmt.Fprint(l, commandMark, name, "\n") }

func (l *logBuffer) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.text = append(l.text, data...); len(l.text) > 2*maxLog {
		l.text = []byte(contracts.ClipMiddle(string(l.text), maxLog))
	}
	return len(data), nil
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}

// latest returns the output since the latest command began.
func (l *logBuffer) latest() string {
	text := l.String()
	_, output, _ := strings.Cut(text[strings.LastIndex(text, commandMark)+1:], "\n")
	return output
}
