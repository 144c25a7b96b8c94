package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/producers/runner/internal/tree"
)

type checklist struct {
	all []study.Prerequisite
	of  string
}

func (c *checklist) add(needs, found string, problem error) {
	p := study.Prerequisite{Of: c.of, Needs: needs, Found: found}
	if problem != nil {
		p.Found, p.Problem = "", problem.Error()
	}
	c.all = append(c.all, p)
}

// Check looks for all that the study needs. It calls no provider, and of the harnesses
// asks only for the version.
func (r *Runner) Check(ctx context.Context) ([]study.Prerequisite, error) {
	var table *prices.Table
	if r.frozen.Caps.OnSpend() {
		var err error
		if table, err = ask(ctx, r.node, query.Prices, struct{}{}); err != nil {
			return nil, err
		}
	}
	list, programs := &checklist{}, map[string]*program{}
	for _, c := range r.frozen.Conditions {
		list.of = "condition " + c.ID
		launcher := r.launchers[c.Harness]
		if launcher == nil {
			list.add(c.Harness, "", errors.New("this version of ebo cannot launch it"))
			continue
		}
		key := c.Harness + " " + c.Executable
		if programs[key] == nil {
			programs[key] = r.findProgram(ctx, launcher, c.Executable)
		}
		r.conditions[c.ID] = &condition{Condition: c, launcher: launcher, program: programs[key]}
		r.conditions[c.ID].check(list, table, r.scratch.dir)
		if r.frozen.Caps.OnSpend() && launcher.Program().LateTokens {
			r.Notice(fmt.Sprintf("Under %s, a cap on spend cannot stop an attempt: %s reports its tokens only as it ends. "+
				"An attempt that has passed its cap then keeps further ones from starting.", c.ID, c.Harness))
		}
	}
	for i := range r.frozen.Tasks {
		list.of = "task " + r.frozen.Tasks[i].ID
		if err := r.checkTask(ctx, list, &r.frozen.Tasks[i]); err != nil {
			return nil, err
		}
	}
	return list.all, ctx.Err()
}

func (c *condition) check(list *checklist, table *prices.Table, dir string) {
	list.add(c.program.name, strings.TrimSpace(c.program.path+" "+c.program.version), c.program.problem)
	list.variables(c.Env)
	err := c.launcher.Check(c.Settings())
	if err == nil {
		_, err = c.plan("", dir, dir)
	}
	if err != nil {
		list.add("its settings", "", err)
	}
	if table == nil {
		return
	}
	one := contracts.Known(1)
	switch estimate := table.Estimate(prices.Request{Model: c.Model, Usage: contracts.Usage{Input: one, Output: one}}); {
	case c.Model == "":
		list.add("a price", "", errors.New("a cap on spend needs to know the model; set the condition's model"))
	case !estimate.Known:
		list.add("a price", "", fmt.Errorf("the model %q has no price, so the cap on spend could not be kept; add one with 'ebo prices set FILE', or remove the cap", c.Model))
	default:
		list.add("a price", c.Model+", as of "+estimate.RateDate, nil)
	}
}

func (c *checklist) variables(names []string) {
	for _, name := range names {
		// A secret that a CI system lacks arrives empty.
		if os.Getenv(name) == "" {
			c.add(name, "", errors.New("the variable is not set, or is empty; export it first"))
		} else {
			c.add(name, "set", nil)
		}
	}
}

func (c *checklist) tool(name, purpose string) {
	path, err := exec.LookPath(name)
	if err != nil {
		err = fmt.Errorf("it is not on PATH, and %s", purpose)
	}
	c.add(name, path, err)
}

func (r *Runner) checkTask(ctx context.Context, list *checklist, task *study.Task) error {
	list.variables(task.Env)
	if task.Repository {
		list.tool("git", "the workspace is a repository")
	}
	if len(task.Setup) > 0 {
		list.tool(shell, "runs the setup")
	}
	if task.Verifier == nil {
		return nil
	}
	if studyfile.NeedsNode(task.Verifier.File) {
		list.tool("node", "runs the verifier; install Node.js")
		return nil
	}
	dir := filepath.Join(r.scratch.dir, "verifier")
	defer func() { _ = tree.Remove(dir) }()
	if err := r.unpackBlob(ctx, task.Verifier.Digest, dir); err != nil {
		return err
	}
	list.add(task.Verifier.File, "can be run", runnable(filepath.Join(dir, task.Verifier.File)))
	return nil
}

// runnable says why the system would refuse to start a file, as far as its start shows.
func runnable(path string) error {
	if _, err := exec.LookPath(path); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s does not exist", path)
	} else if err != nil {
		return fmt.Errorf("%s is not an executable file; run chmod +x on it", path)
	}
	file, err := os.Open(path)
	if err != nil || runtime.GOOS == "windows" {
		return nil //nolint:nilerr // a program may be run that may not be read
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	first, _, _ := bytes.Cut(head, []byte("\n"))
	line, script := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(line)
	switch {
	case !script && bytes.IndexByte(head, 0) >= 0:
		return nil
	case !script || len(words) == 0:
		return errors.New("it is text that does not start with a line such as #!/bin/sh; save it without a byte order mark, if it has one")
	case strings.HasSuffix(line, "\r"):
		return errors.New("its lines end in CRLF, which the system takes for part of the interpreter's name; save it with LF")
	}
	interpreter := words[0]
	if i := slices.IndexFunc(words[1:], func(w string) bool { return w[0] != '-' && !strings.Contains(w, "=") }); i >= 0 && filepath.Base(interpreter) == "env" {
		interpreter = words[1+i]
	}
	if _, err := exec.LookPath(interpreter); err != nil {
		return fmt.Errorf("its interpreter, %s, is not installed", interpreter)
	}
	return nil
}
