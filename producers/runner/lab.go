package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/browser"
)

// checkLane checks what a lane that uses a web app needs.
func (r *Runner) checkLane(list *checklist, c *condition, table *prices.Table) {
	lab := r.frozen.Lab
	if lab == nil || lab.App == nil || lab.Lane(c.ID) == nil {
		list.add("a lab", "", errors.New("only a lab's lane can use the browser"))
		return
	}
	path, err := browser.Find()
	c.program = &program{path: path}
	list.add("a browser", path, err)
	list.addVariables(c.Env)
	c.checkPrice(list, table)
}

// excuseForDryRun turns what is missing into notices, since a dry run starts nothing.
func (r *Runner) excuseForDryRun(all []study.Prerequisite) {
	noticed := map[string]bool{}
	for i := range all {
		p := &all[i]
		if p.Problem == "" {
			continue
		}
		if !noticed[p.Needs] {
			r.Notice(fmt.Sprintf("A live run would need %s: %s.", p.Needs, p.Problem))
		}
		noticed[p.Needs] = true
		p.Found, p.Problem = "missing, which only a live run minds", ""
	}
}

// parallel returns how many attempts run at once. Asked is zero unless the user has said, and can only lower a lab's own number.
func (r *Runner) parallel(asked int) int {
	if lab := r.frozen.Lab; lab != nil {
		return max(min(cmp.Or(asked, lab.Concurrency), lab.Concurrency), 1)
	}
	return max(asked, 1)
}

func (r *Runner) sharesWorld() bool {
	return r.frozen.Lab != nil && r.frozen.Lab.Shared && !r.frozen.Lab.DryRun
}

// checkAlone refuses to join another runner in a shared world, which lives in one runner.
func (r *Runner) checkAlone(ctx context.Context) error {
	status, err := r.Status(ctx)
	if err == nil && slices.ContainsFunc(status.Runners, func(other study.Runner) bool { return other.ID != r.id }) {
		return errors.New("another 'ebo run' is at work on this lab, and the lanes of a shared world need one runner")
	}
	return err
}

// retryWholeWorld has every lane tried again if one is to be, since the others' world is gone.
func (q *queue) retryWholeWorld(results []*study.Result) {
	status := study.NewStatus(&q.frozen.Study, slices.Values(results))
	failed := status.Lab.Passed != nil && !*status.Lab.Passed
	if len(q.retryable) == 0 && status.Waiting+status.Skipped+status.Running == 0 && (!failed || !q.Selection.RerunFailed) {
		return
	}
	for _, r := range results {
		if r.Latest && r.End != nil {
			q.retryable[r.ID] = true
		}
	}
}
