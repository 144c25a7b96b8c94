package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/streams"
)

// maxSentBack is how often in a row an agent is kept from stopping. Claude Code gives up by itself at eight.
const maxSentBack = 3

// noRun lets an agent stop where there is nothing to verify.
var noRun = Output{Message: "ebo's gate has no run here, so nothing was verified. " + gate.Next(nil)}

// task is work that Claude Code has in the background.
type task struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

type wakeup struct {
	Recurring bool `json:"recurring"`
}

// background says what an agent that stops has left running.
type background struct {
	// finite says that there is work that ends by itself and then wakes the agent, such as a subagent.
	finite bool
	// endless says that there is work that may never end: a command, which may be a server, or a recurring prompt.
	endless bool
}

func (in *input) background() (b background) {
	for _, t := range in.Tasks {
		if slices.Contains([]string{"completed", "failed", "killed", "stopped"}, t.Status) {
			continue
		}
		b.endless = b.endless || t.Type == "shell"
		b.finite = b.finite || t.Type != "shell"
	}
	for _, w := range in.Wakeups {
		b.endless = b.endless || w.Recurring
		b.finite = b.finite || !w.Recurring
	}
	return b
}

func (h *Hook) beforeStop(ctx context.Context, in *input) (Output, error) {
	project := in.project()
	if gate.Top(project) == "" && h.Contract == "" && gate.Top(in.Dir) != "" {
		project = in.Dir // the project is a folder of repositories
	}
	var (
		group errgroup.Group
		log   *streams.Log
	)
	group.Go(func() (err error) { log, err = h.Connect(ctx); return err })
	move := gate.TreeSwitchOf(project, in.Dir)
	site, notFound := gate.Find(ctx, move.Path(project), move.Path(in.inProject(h.Contract)))
	err := group.Wait()
	if notFound != nil && h.Contract == "" && gate.Top(project) == "" && gate.Nearest(project, gate.ContractFile) == "" {
		return noRun, nil // the project is not a repository, and has no contract
	}
	if err = cmp.Or(notFound, err); err != nil {
		return Output{}, err
	}
	site.DataFolder = h.DataFolder
	g, err := gate.Open(site, log)
	if err != nil {
		return Output{}, err
	}
	out, err := h.judgeStop(ctx, log, g, in)
	if err != nil {
		return Output{}, err
	}
	if out == noRun && move.To != "" {
		out.Message = fmt.Sprintf("The work is NOT verified: the agent is in the worktree %s, where ebo's gate has no run, and a run of %s does not cover it. "+
			"Plan one there with 'ebo gate plan approved --by human', or bring the work back and verify it.", move.To, move.From)
	}
	p, err := h.syncPolicy(ctx, log, in, false)
	out.Message = strings.TrimSpace(out.Message + "\n" + cmp.Or(p.notice, p.describeMismatch()))
	if p.session.Settings != "" && p.session.Settings != settingsDigest(in) {
		out.Message = strings.TrimSpace(out.Message + "\n" + settingsChanged)
	}
	return out, err
}

func (h *Hook) judgeStop(ctx context.Context, log *streams.Log, g *gate.Gate, in *input) (out Output, err error) {
	// The view holds only legal steps, so the facts are not read again here. An approval does read them.
	run, err := g.Refresh(ctx, "")
	if run == nil || err != nil {
		return noRun, err
	}
	next := gate.Next(run)
	if flags := h.Flags(g.Path); flags != "" {
		next += " Each of its commands needs " + flags + "."
	}
	_, err = record(ctx, log, in, func(s guarded.Session) (*guarded.Entry, error) {
		s.Run = run.ID
		if !in.SentBack {
			s.SentBack = 0
		}
		out = stopOutput(run, next, s.SentBack, in.background())
		if out.Decision != "" {
			return s.Note(guarded.SentBack)
		}
		return s.Note(guarded.LetStop)
	})
	return out, err
}

func stopOutput(run *verification.Run, next string, sentBack int, left background) Output {
	state := gate.DescribeState(run)
	switch run.State {
	case verification.Complete:
		return Output{}
	case verification.Cancelled:
		return Output{Message: "ebo's gate verified nothing: " + state + "."}
	case verification.AwaitingApproval, verification.AwaitingAuthorization:
		if !run.ContractApproved {
			state += ", under a contract that no person has approved"
		}
		return Output{Message: fmt.Sprintf("ebo's gate: %s. %s", state, next)}
	}
	if left.finite || left.endless && (sentBack > 0 || run.State == verification.Verifying) {
		return Output{Message: fmt.Sprintf("The work is NOT verified yet: %s. "+
			"The agent has work in the background, and ebo's gate looks again when it next stops.", state)}
	}
	if sentBack >= maxSentBack {
		remedy := "'ebo gate cancel --by human --reason TEXT'"
		if !run.State.Active() {
			remedy = "'ebo gate retry', and then " + remedy
		}
		return Output{Message: fmt.Sprintf("The work is NOT verified: %s. ebo's gate sent the agent back %d times, and now lets it stop. "+
			"If the task is over, say so with %s.", state, sentBack, remedy)}
	}
	reason := fmt.Sprintf("The work has no fresh evidence yet: %s. %s "+
		"Mend what fails, and leave the contract as it is. If you cannot, say that the work is not verified.", state, next)
	if left.endless {
		reason += " If you are waiting for a command in the background, say so and stop."
	}
	return Output{Decision: "block", Reason: reason}
}

// stopUnchecked is the answer when the gate has failed. It cannot count the stops in the log, so it sends the agent back only
// once.
func stopUnchecked(in *input, cause error) Output {
	text := fmt.Sprintf("ebo's gate failed, so the work is NOT verified: %v", cause)
	if in.SentBack {
		return Output{Message: text}
	}
	return Output{Decision: "block", Reason: text + ". Tell the user so."}
}
