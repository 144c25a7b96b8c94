package verifier

import (
	"bytes"
	"cmp"
	"context"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
)

// The exit codes with which a shell says that it could not run a program.
const (
	notExecutable = 126
	notFound      = 127
)

// RunCommand runs a verifier whose exit code decides. However much it prints, the result has only the end.
func RunCommand(ctx context.Context, command process.Command) (study.Verdict, process.Result) {
	var stdout tail
	command.Stdout = &stdout
	result := process.Run(ctx, command)
	result.Stdout = stdout.bytes()
	return commandVerdict(result), result
}

func commandVerdict(result process.Result) study.Verdict {
	output := bytes.TrimSpace(result.Stdout)
	score := cmp.Or(scoreOf(output), scoreOf(output[bytes.LastIndexByte(output, '\n')+1:]))
	if result.OK() {
		return study.Verdict{Status: study.Passed, Score: score}
	}
	reason := "the verifier " + result.String() + cmp.Or(errorLine(result.Stderr), errorLine(output))
	if result.End != process.Exited || result.Code < 0 || result.Code == notExecutable || result.Code == notFound {
		return study.Verdict{Status: study.VerifierError, Reason: reason}
	}
	return study.Verdict{Status: study.Failed, Reason: reason, Score: score}
}

// tail keeps the last [process.DefaultMaxOutput] bytes that are written to it.
type tail struct{ data []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.data = append(t.data, data...)
	if len(t.data) > 2*process.DefaultMaxOutput {
		t.data = append(t.data[:0], t.bytes()...)
	}
	return len(data), nil
}

func (t *tail) bytes() []byte { return t.data[max(len(t.data)-process.DefaultMaxOutput, 0):] }
