package guard

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/process"
)

// The default limits of a runtime.
const (
	DefaultTimeout   = 30 * time.Second
	DefaultMaxOutput = 1 << 20
)

// Runtime runs the calls that have passed the policy.
type Runtime interface {
	Execute(context.Context, Call) Result
}

// Attestation says what ran a tool.
type Attestation = guarded.Attestation

// Result is what a tool gave.
type Result struct {
	Output []byte
	// Failure is nil for a success.
	Failure     *Failure
	Attestation Attestation
}

// Failure says how a tool failed. Only its code is recorded, as the message may quote content.
type Failure struct{ Code, Message string }

// The failure codes of the built-in runtimes.
const (
	UnknownTool = "unknown-tool"
	ToolError   = "tool-error"
	Panicked    = "panic"
	TimedOut    = "timeout"
	Cancelled   = "cancelled"
	OutputLimit = "output-limit"
	NotStarted  = "not-started"
)

func (f *Failure) Error() string { return f.Code + ": " + f.Message }

func (f *Failure) code() string { return contracts.Clip(cmp.Or(f.Code, ToolError), maxName) }

func unknownTool(call Call) *Failure {
	return &Failure{UnknownTool, fmt.Sprintf("there is no tool %q", call.Tool)}
}

// Func is a tool in this process. It should return once its context ends.
type Func func(ctx context.Context, arguments []byte) (output []byte, err error)

// Functions runs tools in this process, and isolates nothing. Go cannot stop a function, so one
// that ignores its context goes on after its call has failed.
type Functions struct {
	Tools   map[string]Func
	Timeout time.Duration
}

// Execute calls the tool's function.
func (f Functions) Execute(ctx context.Context, call Call) (result Result) {
	defer func() { result.Attestation.Runtime = "function" }()
	tool := f.Tools[call.Tool]
	if tool == nil {
		return Result{Failure: unknownTool(call)}
	}
	limit := positiveOr(f.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	done := make(chan Result, 1)
	go func() {
		ended := Result{Failure: &Failure{Panicked, "the tool ended its goroutine"}}
		defer func() {
			if cause := recover(); cause != nil {
				ended.Failure.Message = fmt.Sprint(cause)
			}
			done <- ended
		}()
		output, err := tool(limited, call.Arguments)
		if err != nil {
			ended = Result{Output: output, Failure: &Failure{ToolError, err.Error()}}
		} else {
			ended = Result{Output: output}
		}
	}()
	select {
	case result = <-done:
		if result.Failure == nil || limited.Err() == nil {
			return result
		}
	case <-limited.Done():
	}
	if ctx.Err() != nil {
		return Result{Failure: &Failure{Cancelled, context.Cause(ctx).Error()}}
	}
	return Result{Failure: &Failure{TimedOut, fmt.Sprintf("the tool ran for more than %v", limit)}}
}

// Program is a tool that is a fixed command. No shell is involved, and no argument of a call
// reaches its command line: it reads {"actionId","toolId","arguments"} on standard input.
type Program struct {
	Path string
	Args []string
	Dir  string
	// Env, as NAME=VALUE, is the program's whole environment, apart from PATH.
	Env []string
}

// Processes runs each call in a child process, which has your files and your network.
// The tool's output is what it prints, and any exit code but 0 is a failure.
type Processes struct {
	Tools     map[string]Program
	Timeout   time.Duration
	MaxOutput int64
}

// Execute runs the tool's program.
func (p Processes) Execute(ctx context.Context, call Call) (result Result) {
	if program, known := p.Tools[call.Tool]; known {
		result, _ = runProcess(ctx, call, process.Command{
			Path: program.Path, Args: program.Args, Dir: program.Dir, Env: slices.Concat(process.Inherit("PATH", "SYSTEMROOT"), program.Env),
			Timeout: p.Timeout, MaxOutput: p.MaxOutput,
		})
	} else {
		result.Failure = unknownTool(call)
	}
	result.Attestation.Runtime = "process"
	return result
}

var failureCodes = map[process.End]string{
	process.TimedOut: TimedOut, process.Overflowed: OutputLimit, process.Cancelled: Cancelled, process.NotStarted: NotStarted,
}

func runProcess(ctx context.Context, call Call, command process.Command) (Result, process.Result) {
	request, err := json.Marshal(struct {
		Action    string         `json:"actionId"`
		Tool      string         `json:"toolId"`
		Arguments jsontext.Value `json:"arguments"`
	}{call.ID, call.Tool, call.Arguments}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return Result{Failure: &Failure{NotStarted, "the arguments are not JSON"}}, process.Result{End: process.NotStarted}
	}
	command.Stdin = bytes.NewReader(append(request, '\n'))
	command.Timeout = positiveOr(command.Timeout, DefaultTimeout)
	command.MaxOutput = positiveOr(command.MaxOutput, DefaultMaxOutput)
	ended := process.Run(ctx, command)
	result := Result{Output: ended.Stdout[:min(int64(len(ended.Stdout)), command.MaxOutput)]}
	if !ended.OK() {
		result.Failure = &Failure{cmp.Or(failureCodes[ended.End], ToolError), ended.Err().Error()}
	}
	return result, ended
}

// positiveOr returns the given limit, or the default if that is not positive, so that no limit can be turned off.
func positiveOr[N ~int | ~int64 | ~float64](given, otherwise N) N {
	if given > 0 {
		return given
	}
	return otherwise
}
