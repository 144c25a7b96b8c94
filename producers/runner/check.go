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
	all     []study.Prerequisite
	subject string
}

func (c *checklist) add(needs, found string, problem error) {
	p := study.Prerequisite{Of: c.subject, Needs: needs, Found: found}
	if problem != nil {
		p.Found = ""
		p.Problem = problem.Error()
	}
	if len(c.all) == 0 || c.all[len(c.all)-1] != p {
		c.all = append(c.all, p)
	}
}

// Check checks the prerequisites of the selected part of the study. It calls no provider, and runs a harness only to get its version.
func (r *Runner) Check(ctx context.Context) ([]study.Prerequisite, error) {
	var table *prices.Table
	if r.frozen.Caps.OnSpend() {
		var err error
		if table, err = ask(ctx, r.node, query.Prices, struct{}{}); err != nil {
			return nil, err
		}
	}
	list := &checklist{}
	programs := map[string]*program{}
	for _, c := range r.frozen.Conditions {
		if r.Selection.Reverify || !selects(r.Selection.Conditions, c.ID) {
			continue
		}
		list.subject = "condition " + c.ID
		if c.Harness == study.BrowserHarness {
			r.checkLane(list, r.conditions[c.ID], table)
			continue
		}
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
		if !selects(r.Selection.Tasks, r.frozen.Tasks[i].ID) {
			continue
		}
		list.subject = "task " + r.frozen.Tasks[i].ID
		if err := r.checkTask(ctx, list, &r.frozen.Tasks[i]); err != nil {
			return nil, err
		}
	}
	if r.frozen.Lab != nil && r.frozen.Lab.DryRun {
		r.excuseForDryRun(list.all)
	}
	return list.all, ctx.Err()
}

func (c *condition) check(list *checklist, table *prices.Table, dir string) {
	list.add(c.program.name, strings.TrimSpace(c.program.path+" "+c.program.version), c.program.problem)
	list.addVariables(c.Env)
	err := c.launcher.Check(c.Settings())
	if err == nil {
		_, err = c.plan("", dir, dir)
	}
	if err != nil {
		list.add("its settings", "", err)
	}
	c.checkPrice(list, table)
}

// checkPrice checks that the model has a price, if there is a table, as there is under a cap on spend.
func (c *condition) checkPrice(list *checklist, table *prices.Table) {
	if table == nil {
		return
	}
	one := contracts.Known(1)
	estimate := table.Estimate(prices.Request{Model: c.Model, Usage: contracts.Usage{Input: one, Output: one}})
	switch {
	case c.Model == "":
		list.add("a price", "", errors.New("a cap on spend needs to know the model; set the condition's model"))
	case !estimate.Known:
		list.add("a price", "", fmt.Errorf("the model %q has no price, so the cap on spend could not be kept; "+
			"add one with 'ebo prices set FILE', or remove the cap", c.Model))
	default:
		list.add("a price", c.Model+", as of "+estimate.RateDate, nil)
	}
}

func (c *checklist) addVariables(names []string) {
	for _, name := range names {
		// A CI system sets the variable of a missing secret to the empty string.
		if os.Getenv(name) == "" {
			c.add(name, "", errors.New("the variable is not set, or is empty; export it first"))
		} else {
			c.add(name, "set", nil)
		}
	}
}

func (c *checklist) addTool(name, purpose string) {
	path, err := exec.LookPath(name)
	if err != nil {
		err = fmt.Errorf("it is not on PATH, and %s", purpose)
	}
	c.add(name, path, err)
}

func (r *Runner) checkTask(ctx context.Context, list *checklist, task *study.Task) error {
	list.addVariables(task.Env)
	if task.Repository {
		list.addTool("git", "the workspace is a repository")
	}
	if len(task.Setup) > 0 {
		list.addTool(shell, "runs the setup")
	}
	if task.Verifier == nil {
		return nil
	}
	if task.Verifier.Command != "" {
		list.addTool(shell, "runs the verifier")
		return nil
	}
	if studyfile.NeedsNode(task.Verifier.File) {
		list.addTool("node", "runs the verifier; install Node.js")
		return nil
	}
	dir := filepath.Join(r.scratch.dir, "verifier")
	defer func() { _ = tree.Remove(dir) }()
	if err := r.unpackBlob(ctx, task.Verifier.Digest, dir); err != nil {
		return err
	}
	list.add(task.Verifier.File, "can be run", checkExecutable(filepath.Join(dir, task.Verifier.File)))
	return nil
}

// checkExecutable returns the reason why the system would refuse to run a file, as far as its mode and its first bytes show.
func checkExecutable(path string) error {
	if _, err := exec.LookPath(path); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s does not exist", path)
	} else if err != nil {
		return fmt.Errorf("%s is not an executable file; run chmod +x on it", path)
	}
	file, err := os.Open(path)
	if err != nil || runtime.GOOS == "windows" {
		return nil //nolint:nilerr // a program may be executable without being readable
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	first, _, _ := bytes.Cut(head, []byte("\n"))
	line, isScript := strings.CutPrefix(string(first), "#!")
	words := strings.Fields(line)
	switch {
	case !isScript && bytes.IndexByte(head, 0) >= 0:
		return nil
	case !isScript || len(words) == 0:
		return errors.New("it is text that does not start with a line such as #!/bin/sh; save it without a byte order mark, if it has one")
	case strings.HasSuffix(line, "\r"):
		return errors.New("its lines end in CRLF, which the system takes for part of the interpreter's name; save it with LF")
	}
	interpreter := words[0]
	isProgram := func(word string) bool { return word[0] != '-' && !strings.Contains(word, "=") }
	if i := slices.IndexFunc(words[1:], isProgram); i >= 0 && filepath.Base(interpreter) == "env" {
		interpreter = words[1+i]
	}
	if _, err := exec.LookPath(interpreter); err != nil {
		return fmt.Errorf("its interpreter, %s, is not installed", interpreter)
	}
	return nil
}
