package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/home"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/internal/provider"
)

// inheritedVariables are those that a program needs to start, and to reach a server.
var inheritedVariables = []string{
	"PATH", "PATHEXT", "SystemRoot", "ComSpec", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy",
}

// unboundedReplyTokens is the most tokens that OpenAI's models write in one response.
const unboundedReplyTokens = 128_000

// harness is a coding agent's own program. It gets an empty HOME for each question, so that
// none of the user's settings, hooks or tools apply, and no session is left to be imported.
type harness struct {
	contracts.Asker
	path string
	env  map[string]string
}

func (b *Backend) useHarness(s Settings, asker contracts.Asker) error {
	spec := asker.Backend()
	h := &harness{Asker: asker, env: map[string]string{}}
	if err := asker.Check(contracts.LaunchSettings{Model: s.Model, Effort: s.Effort}); err != nil {
		return contracts.Usagef("--%v", err)
	}
	// Variables that the user names may be another way to log in.
	logins := slices.Concat(spec.Logins, s.Env)
	base, err := b.resolveServer(s, spec.BaseURL, logins...)
	for _, name := range logins {
		if value := os.Getenv(name); value != "" {
			h.env[name] = value
		} else if slices.Contains(s.Env, name) {
			return contracts.Usagef("--env takes the name of a variable that is set, and one of those given is not")
		}
	}
	if base != "" {
		if len(h.env) == 0 {
			h.env[spec.Logins[0]] = "none" // The program demands a key, even if its server does not.
		}
		h.env[spec.BaseURL] = base
	}
	name := cmp.Or(s.Executable, asker.Program().Name)
	var missing error
	if s.Executable != "" {
		h.path, missing = findProgram(name)
	} else {
		// Only PATH is searched, as a file of that name in the working directory may not be trustworthy.
		h.path, missing = exec.LookPath(name)
	}
	if missing != nil {
		b.NotReady = fmt.Errorf("%w; install it (%s), or give --executable", missing, asker.Program().Install)
	}
	b.ask = func(ctx context.Context, c *call) {
		h.ask(ctx, c.Request, &c.answer.Answer)
		if GotNoReply(c.answer.Failure) && provider.SaysOutOfCredit(c.answer.Problem) {
			b.throttle.Stop(fmt.Errorf("%w: %s", provider.ErrNoCredit, c.answer.Problem))
		}
	}
	b.Evaluator.Program = filepath.Base(name)
	b.Continuations = spec.Continuations
	if spec.Unbounded {
		b.Evaluator.MaxOutputTokens = 0
		b.MaxReplyTokens = unboundedReplyTokens
	}
	return err
}

func (h *harness) ask(ctx context.Context, r *Request, answer *contracts.Answer) {
	dir, err := os.MkdirTemp("", "ebo-judge-")
	if err != nil {
		answer.Fail(contracts.FailureSetup, "%v", err)
		return
	}
	defer func() { _ = os.RemoveAll(dir) }()
	launch := &contracts.LaunchRequest{Program: h.path, Home: filepath.Join(dir, "home"), Workspace: filepath.Join(dir, "empty"), Env: h.env}
	plan, err := h.Ask(launch, &r.Question, answer)
	if err == nil {
		err = errors.Join(os.Mkdir(launch.Workspace, 0o700), home.WriteFiles(launch.Home, plan.Files))
	}
	if err != nil {
		answer.Fail(contracts.FailureSetup, "%v", err)
		return
	}
	env := append(process.Inherit(inheritedVariables...), "HOME="+launch.Home, "USERPROFILE="+launch.Home, "TMPDIR="+dir, "TEMP="+dir, "TMP="+dir)
	for _, set := range []map[string]string{h.env, plan.Env} {
		for name, value := range set {
			env = append(env, name+"="+value)
		}
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	ended := make(chan process.Result, 1)
	go func() {
		result := process.Run(ctx, process.Command{
			Path: h.path, Args: plan.Args, Dir: launch.Workspace, Env: env, Stdin: stdin, Stdout: stdout,
			// There is nothing to save, and a program that lingers may send another request.
			MaxOutput: 8 * provider.MaxBody, Grace: 100 * time.Millisecond,
		})
		_ = stdout.Close()
		_ = stdin.Close()
		ended <- result
	}()
	err = plan.Converse(ctx, contracts.Peer{Stdin: input, Stdout: output})
	stop()
	_ = output.Close()
	_ = input.Close()
	result := <-ended
	if err != nil && result.OK() {
		answer.Fail(contracts.FailureProgram, "%s ended without an answer", h.path)
	} else if err != nil {
		failProgram(answer, result)
	}
}
