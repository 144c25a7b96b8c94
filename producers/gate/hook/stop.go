package hook

import (
	"cmp"
	"context"
	"fmt"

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

func (h *Hook) beforeStop(ctx context.Context, in *input) (out Output, err error) {
	var (
		both errgroup.Group
		log  *streams.Log
		view gate.View
	)
	both.Go(func() (err error) { log, view, err = h.Connect(ctx); return err })
	site, notFound := gate.Find(ctx, in.project(), in.inProject(h.Contract))
	if err = both.Wait(); notFound != nil && h.Contract == "" && gate.Nearest(in.project(), gate.ContractFile) == "" {
		return noRun, nil // it is neither a repository nor has it a contract
	} else if err = cmp.Or(notFound, err); err != nil {
		return out, err
	}
	site.DataFolder = h.DataFolder
	g, err := gate.Open(site, log, view)
	if err != nil {
		return out, err
	}
	// The view holds only legal steps. Reading the facts again is left to the approval, which rests on them.
	run, err := g.Refresh(ctx, "")
	if run == nil || err != nil {
		return noRun, err
	}
	next := gate.Next(run)
	if flags := h.Flags(site.Path); flags != "" {
		next += " Each of its commands needs " + flags + "."
	}
	_, err = record(ctx, log, in, func(s guarded.Session) (*guarded.Entry, error) {
		if s.Run = run.ID; !in.Again {
			s.SentBack = 0
		}
		if out = verdict(run, next, s.SentBack); out.Decision != "" {
			return s.Note(guarded.SentBack)
		}
		return s.Note(guarded.LetStop)
	})
	return out, err
}

func verdict(run *verification.Run, next string, sentBack int) Output {
	standing := gate.Standing(run)
	switch run.State {
	case verification.Complete:
		return Output{}
	case verification.Cancelled:
		return Output{Message: "ebo's gate verified nothing: " + standing + "."}
	case verification.AwaitingApproval, verification.AwaitingAuthorization:
		if !run.ContractApproved {
			standing += ", under a contract that no person has approved"
		}
		return Output{Message: fmt.Sprintf("ebo's gate: %s. %s", standing, next)}
	}
	if sentBack >= maxSentBack {
		wayOut := "'ebo gate cancel --by human --reason TEXT'"
		if !run.State.Active() {
			wayOut = "'ebo gate retry', and then " + wayOut
		}
		return Output{Message: fmt.Sprintf("The work is NOT verified: %s. ebo's gate sent the agent back %d times, and now lets it stop. If the task is over, say so with %s.", standing, sentBack, wayOut)}
	}
	return Output{Decision: "block", Reason: fmt.Sprintf(
		"The work has no fresh evidence yet: %s. %s Mend what fails, and leave the contract as it is. If you cannot, say that the work is not verified.", standing, next)}
}

// stopUnchecked is the answer of a gate that has failed. It cannot count, so it sends the agent back once.
func stopUnchecked(in *input, cause error) Output {
	text := fmt.Sprintf("ebo's gate failed, so the work is NOT verified: %v", cause)
	if in.Again {
		return Output{Message: text}
	}
	return Output{Decision: "block", Reason: text + ". Tell the user so."}
}
