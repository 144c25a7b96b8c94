package runner

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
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

// program is a harness's default program, or the executable that a condition names in its place.
type program struct {
	name, path, sha256 string
	problem            error

	versionArgs     []string
	mu              sync.Mutex
	versionDetected bool
	version         string
}

func (r *Runner) findProgram(ctx context.Context, launcher contracts.Launcher, executable string) *program {
	defaults := launcher.Program()
	p := &program{name: cmp.Or(executable, defaults.Name), versionArgs: defaults.VersionArgs}
	if executable == "" {
		p.path, p.problem = exec.LookPath(defaults.Name)
		if p.problem != nil {
			p.problem = fmt.Errorf("it is not on PATH; install it (%s), or set the condition's executable", defaults.Install)
			return p
		}
		p.problem = checkExecutable(p.path)
		if p.problem == nil {
			p.detectVersion(ctx, r.scratch.dir, nil)
		}
		return p
	}
	p.path = r.locate(executable)
	p.problem = checkExecutable(p.path)
	if p.problem == nil {
		p.sha256, _ = process.ProgramSHA256(p.path)
	}
	return p
}

// locate resolves an executable against the study file's folder. For a study from the log, that folder may be on another
// machine, so the working directory is tried first. A bare name is also looked up on PATH.
func (r *Runner) locate(executable string) string {
	if filepath.IsAbs(executable) {
		return executable
	}
	candidates := []string{filepath.Join(r.frozen.Folder, executable)}
	if here, err := filepath.Abs(executable); err == nil && !r.fromFile {
		candidates = slices.Insert(candidates, 0, here)
	}
	if found, err := exec.LookPath(executable); err == nil && filepath.Base(executable) == executable {
		candidates = append(candidates, found)
	}
	for _, path := range candidates {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return candidates[0]
}

// detectVersion runs the program once, in a temporary HOME, to get its version.
func (p *program) detectVersion(ctx context.Context, scratch string, env []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.versionDetected || p.versionArgs == nil {
		return
	}
	home, err := os.MkdirTemp(scratch, "")
	p.versionDetected = true
	if err != nil {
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

// homeEnv returns the variables that direct a program's files to folders that the runner removes.
func homeEnv(home, temp string) map[string]string {
	env := map[string]string{"HOME": home, "TMPDIR": temp}
	if runtime.GOOS == "windows" {
		env["USERPROFILE"] = home
		env["TEMP"] = temp
		env["TMP"] = temp
	}
	return env
}

// requiredVars are the variables without which programs cannot start.
var requiredVars = []string{"PATH", "PATHEXT", "SystemRoot", "ComSpec"}

func baseEnv(home, temp string) []string { return environment(nil, homeEnv(home, temp)) }

// environment returns an environment that inherits requiredVars and the named variables, and sets the others.
func environment(named []string, set map[string]string) []string {
	env := process.Inherit(slices.Concat(requiredVars, named)...)
	for _, name := range slices.Sorted(maps.Keys(set)) {
		env = append(env, name+"="+set[name])
	}
	return env
}

// redactor removes the values of a study's named variables from the text that the runner itself stores.
type redactor struct {
	*strings.Replacer
	// variables names those whose values it removes, the longest value first.
	variables []string
}

func newRedactor(names []string) redactor {
	// A shorter value is a setting rather than a secret, and would match everywhere.
	const minSecretLength = 8
	var pairs, variables []string
	for _, name := range slices.SortedFunc(slices.Values(names), func(x, y string) int { return len(os.Getenv(y)) - len(os.Getenv(x)) }) {
		if value := os.Getenv(name); len(value) >= minSecretLength {
			// A program may print a value as it sends it in an address or a header.
			for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value))} {
				pairs = append(pairs, form, "[$"+name+"]")
			}
			variables = append(variables, name)
		}
	}
	return redactor{strings.NewReplacer(pairs...), variables}
}

// sanitize prepares a program's text for storing in a fact: it redacts and masks secrets, truncates the text, and makes it valid UTF-8.
func (r redactor) sanitize(text string) string {
	text, _ = secrets.Mask(r.Replace(text))
	return strings.ToValidUTF8(contracts.Clip(text, 500), "?")
}
