// Package hook puts the gate in front of Claude Code, as its SessionStart, PreToolUse, ConfigChange and Stop hooks.
//
// Claude Code goes ahead if a hook times out, or exits with anything but 0 or 2. So [Answer]
// has a deadline of its own, and turns each of its own failures into an answer.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/journal"
	"github.com/ebo/ebo/streams"
)

const (
	sessionStart = "SessionStart"
	preToolUse   = "PreToolUse"
	configChange = "ConfigChange"
	stop         = "Stop"
	agent        = "claude"
	// answerTimeout is how long an answer may take, apart from waiting for a person.
	answerTimeout = 30 * time.Second
	maxInput      = 64 << 20
)

// Hook answers for one project.
type Hook struct {
	// Connect is called once the log is needed.
	Connect func(context.Context) (*streams.Log, error)
	// Contract and Policy name those files, from the project's folder. By default they are the nearest from there upwards.
	Contract, Policy string
	DataFolder       string
	// Flags returns the flags that the agent must add to a gate command, so that it uses this contract.
	Flags func(contract string) string
	// Wait is how long a call that needs approval is held, before it is denied for now.
	Wait time.Duration
	// Grant has an allowed call skip Claude Code's own prompt for permission.
	Grant bool
}

type input struct {
	Event     string         `json:"hook_event_name"`
	Session   string         `json:"session_id"`
	Dir       string         `json:"cwd"`
	Tool      string         `json:"tool_name"`
	Arguments jsontext.Value `json:"tool_input"`
	Call      string         `json:"tool_use_id"`
	// SentBack says that the agent is working only because a Stop hook kept it from stopping.
	SentBack bool `json:"stop_hook_active"`
	// Tasks and Wakeups are the things that will wake the agent after it stops.
	Tasks   []task   `json:"background_tasks"`
	Wakeups []wakeup `json:"session_crons"`
	// Source says how a session has started.
	Source string `json:"source"`
}

// id returns the session's id in the log.
func (in *input) id() string { return guarded.SessionID(agent, in.Session) }

// project returns the folder in which Claude Code was started. The agent may have moved since.
func (in *input) project() string { return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), in.Dir) }

// inProject resolves a path against the project's folder. An empty path stays empty.
func (in *input) inProject(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(in.project(), name)
}

// Output is what the hook prints. The empty one leaves everything to Claude Code.
type Output struct {
	Permission *permission `json:"hookSpecificOutput,omitzero"`
	// Decision is block to send the agent back, for a Reason.
	Decision string `json:"decision,omitzero"`
	Reason   string `json:"reason,omitzero"`
	// Message is shown to the user.
	Message string `json:"systemMessage,omitzero"`
}

type permission struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

// Answer reads a hook's input, and decides. With an error the program must exit with 2, which denies the call.
func (h *Hook) Answer(ctx context.Context, from io.Reader) (Output, error) {
	limit := answerTimeout + h.Wait
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not decide within %v", limit))
	defer cancel()
	in, err := runCancellable(ctx, func() (*input, error) { return read(from) })
	if err != nil {
		return Output{}, err
	}
	switch in.Event {
	case sessionStart:
		out, err := runCancellable(ctx, func() (Output, error) { return h.atStart(ctx, in) })
		if err != nil {
			out.Message = fmt.Sprintf("ebo's gate failed, and denies each call until that is mended: %v", err)
		}
		return out, nil
	case configChange:
		return runCancellable(ctx, func() (Output, error) { return h.beforeSettings(ctx, in) })
	case preToolUse:
		return runCancellable(ctx, func() (Output, error) { return h.beforeTool(ctx, in) })
	case stop:
		out, err := runCancellable(ctx, func() (Output, error) { return h.beforeStop(ctx, in) })
		if err != nil {
			out = stopUnchecked(in, err)
		}
		return out, nil
	case "":
		return Output{}, errors.New("the input names no hook_event_name")
	}
	return Output{Message: fmt.Sprintf("ebo gate hook answers %s, %s, %s and %s, and not %.40q.", sessionStart, preToolUse, configChange, stop, in.Event)}, nil
}

// runCancellable runs work, and returns when the context ends even if work is stuck in a call that takes no context.
func runCancellable[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func read(from io.Reader) (in *input, err error) {
	in = &input{}
	if json.UnmarshalRead(io.LimitReader(from, maxInput), in, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, fmt.Errorf("the input is not the JSON of a hook, of up to %d MiB", maxInput>>20)
	}
	if in.Dir == "" {
		in.Dir, err = os.Getwd()
	}
	return in, err
}

// record appends to the session, which it opens if need be.
func record(ctx context.Context, log *streams.Log, in *input, next func(guarded.Session) (*guarded.Entry, error)) (*guarded.Entry, error) {
	return journal.Record(ctx, log, in.id(), func(s guarded.Session) (*guarded.Entry, error) {
		if s.Opened == 0 {
			s.Name = contracts.Clip(in.Session, 200)
			s.Agent.ID = agent
			s.Hooked = true
			s.Opened = contracts.TimeOf(time.Now())
		}
		return next(s)
	})
}
