// Package subject installs, seeds, serves and ends one instance of the app that a lab studies.
package subject

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
)

// Config describes one instance.
type Config struct {
	App *study.App
	// Dir holds the app's files. Its commands get Env, the manifest's values, Values and PORT.
	Dir    string
	Env    []string
	Values map[string]string
	// Alone says that no other instance runs meanwhile, so that this one may keep the declared port.
	Alone bool
}

// App is an instance. It must be stopped, even if it has failed to start.
type App struct {
	// Declared is the origin that the manifest gives, and Real the one on which this instance listens.
	Declared, Real *url.URL

	config  Config
	env     []string
	log     logBuffer
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// exit is the start command's exit code, once that has failed.
	exit atomic.Int64
}

// Start returns once the app answers and is seeded. The app ends with the context at the latest.
func Start(ctx context.Context, config Config) (*App, error) {
	a := &App{config: config}
	a.ctx, a.stop = context.WithCancel(ctx)
	if err := a.choosePort(); err != nil {
		return a, err
	}
	serve := config.App.Serve
	a.env = slices.Clone(config.Env)
	for _, name := range slices.Sorted(maps.Keys(serve.Values)) {
		a.env = append(a.env, name+"="+a.withRealPort(serve.Values[name]))
	}
	for name, value := range config.Values {
		a.env = append(a.env, name+"="+value)
	}
	a.env = append(a.env, "PORT="+a.Real.Port())
	if err := a.runAll(serve.Before); err != nil {
		return a, err
	}
	if accepts(a.Real) {
		return a, fmt.Errorf("another program has begun to listen at %s, and the lane would try that in place of the app", a.Real.Host)
	}
	exit := a.launch("start", a.startWithRealPort(serve.Start))
	if err := a.awaitReady(exit, study.Duration(serve.ReadySeconds)); err != nil {
		return a, err
	}
	return a, a.runAll(serve.After)
}

// Stop ends all the app's processes.
func (a *App) Stop() {
	a.stop()
	a.running.Wait()
}

// Crash says how the app has ended, if it has failed before it was stopped.
func (a *App) Crash() string {
	if code := a.exit.Load(); code > 0 {
		return strings.TrimSuffix(fmt.Sprintf("the app exited with %d: %s", code, process.ErrorLine(a.log.latest())), ": ")
	}
	return ""
}

// Log returns the start and the end of what the app's commands have printed so far.
func (a *App) Log() string { return a.log.String() }

func (a *App) runAll(commands []study.AppCommand) error {
	for _, c := range commands {
		select {
		case code := <-a.launch(c.Name, a.withRealPort(c.Command)):
			if code != 0 {
				return a.failure("the app's command %s exited with %d", c.Name, code)
			}
		case <-time.After(study.Duration(c.Seconds)):
			return a.failure("the app's command %s did not end within %v", c.Name, study.Duration(c.Seconds))
		}
	}
	return nil
}

// failure returns an error with the line that says most of the latest command's output.
func (a *App) failure(format string, v ...any) error {
	if a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	a.Stop() // so that all its output has arrived
	if line := process.ErrorLine(a.log.latest()); line != "" {
		return fmt.Errorf("%s: %s", fmt.Sprintf(format, v...), line)
	}
	return fmt.Errorf(format, v...)
}

// Checkpoint returns a digest of the app's state, as its checkpoint commands print it.
func (a *App) Checkpoint(ctx context.Context) (string, error) {
	digest := sha256.New()
	for _, c := range a.config.App.Serve.Checkpoints {
		result := process.Run(ctx, process.Command{
			Path: "sh", Args: []string{"-c", a.withRealPort(c.Command)}, Dir: a.config.Dir, Env: a.env, Timeout: study.Duration(c.Seconds),
		})
		if !result.OK() {
			return "", fmt.Errorf("the checkpoint %s failed: %w", c.Name, result.Err())
		}
		state := string(result.Stdout)
		for _, text := range c.Ignore {
			state = strings.ReplaceAll(state, text, "")
		}
		fmt.Fprintf(digest, "%q\n", state)
	}
	return hex.EncodeToString(digest.Sum(nil)[:8]), nil
}
