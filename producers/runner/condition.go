package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
	"github.com/ebo/ebo/producers/runner/internal/tree"
)

// condition is a study's condition on this machine.
type condition struct {
	study.Condition
	launcher contracts.Launcher
	program  *program
}

func (c *condition) plan(prompt, workspace, home string) (*contracts.Launch, error) {
	env := map[string]string{}
	for _, name := range c.Env {
		env[name] = os.Getenv(name)
	}
	return c.launcher.Launch(&contracts.LaunchRequest{
		LaunchSettings: c.Settings(), Prompt: prompt, Program: c.program.path, Workspace: workspace, Home: home, Env: env,
	})
}

// program is a harness's own program, or the executable that stands in its place.
type program struct {
	name, path, sha256 string
	problem            error

	versionArgs []string
	mu          sync.Mutex
	asked       bool
	version     string
}

func (r *Runner) findProgram(ctx context.Context, launcher contracts.Launcher, executable string) *program {
	own := launcher.Program()
	p := &program{name: cmp.Or(executable, own.Name), versionArgs: own.VersionArgs}
	if executable == "" {
		if p.path, p.problem = exec.LookPath(own.Name); p.problem != nil {
			p.problem = fmt.Errorf("it is not on PATH; install it (%s), or set the condition's executable", own.Install)
		} else if p.problem = runnable(p.path); p.problem == nil {
			p.askVersion(ctx, r.scratch.dir, nil)
		}
		return p
	}
	p.path = r.locate(executable)
	if p.problem = runnable(p.path); p.problem == nil {
		p.sha256, _ = contracts.FileSHA256(p.path)
	}
	return p
}

// locate finds an executable from the study file's folder, which for a study from the log
// may be another machine's, so the working directory then comes first. A bare name may be on PATH.
func (r *Runner) locate(executable string) string {
	if filepath.IsAbs(executable) {
		return executable
	}
	places := []string{filepath.Join(r.frozen.Folder, executable)}
	if here, err := filepath.Abs(executable); err == nil && !r.fromFile {
		places = slices.Insert(places, 0, here)
	}
	if found, err := exec.LookPath(executable); err == nil && filepath.Base(executable) == executable {
		places = append(places, found)
	}
	return places[max(slices.IndexFunc(places, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir()
	}), 0)]
}

// askVersion runs the program for its version, once, in a HOME of its own.
func (p *program) askVersion(ctx context.Context, scratch string, env []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asked || p.versionArgs == nil {
		return
	}
	home, err := os.MkdirTemp(scratch, "")
	if p.asked = true; err != nil {
		return
	}
	defer func() { _ = tree.Remove(home) }()
	result := process.Run(ctx, process.Command{
		Path: p.path, Args: p.versionArgs, Dir: home, Env: slices.Concat(env, baseEnv(home, home)), Timeout: 20 * time.Second, MaxOutput: 64 << 10,
	})
	p.version = cmp.Or(contracts.ParseVersion(result.Stdout), contracts.ParseVersion(result.Stderr))
}

func (p *program) knownVersion() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.version
}

// ownEnv returns the variables that put a program's files where they are removed.
func ownEnv(home, temp string) map[string]string {
	env := map[string]string{"HOME": home, "TMPDIR": temp}
	if runtime.GOOS == "windows" {
		env["USERPROFILE"], env["TEMP"], env["TMP"] = home, temp, temp
	}
	return env
}

// always names the variables without which no program starts.
var always = []string{"PATH", "PATHEXT", "SystemRoot", "ComSpec"}

func baseEnv(home, temp string) []string { return environment(nil, ownEnv(home, temp)) }

// environment passes on the named variables, and sets others.
func environment(named []string, set map[string]string) []string {
	env := process.Inherit(slices.Concat(always, named)...)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		env = append(env, name+"="+set[name])
	}
	return env
}

// hider takes the values of the variables that a study names out of what the runner itself stores.
type hider struct{ *strings.Replacer }

func newHider(names []string) hider {
	// What is shorter is a setting rather than a secret, and would be found everywhere.
	const shortest = 8
	var pairs []string
	for _, name := range slices.SortedFunc(slices.Values(names), func(x, y string) int { return len(os.Getenv(y)) - len(os.Getenv(x)) }) {
		if value := os.Getenv(name); len(value) >= shortest {
			pairs = append(pairs, value, "[$"+name+"]")
		}
	}
	return hider{strings.NewReplacer(pairs...)}
}

// reason makes a program's words fit for a fact.
func (h hider) reason(text string) string {
	text, _ = secrets.Mask(h.Replace(text))
	return strings.ToValidUTF8(contracts.Clip(text, 500), "?")
}
