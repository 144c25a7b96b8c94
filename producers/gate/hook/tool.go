package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/producers/guard"
	"github.com/ebo/ebo/streams"
)

const pollInterval = 100 * time.Millisecond

// beforeTool touches neither git nor a view, so no import or rebuild holds up a call.
func (h *Hook) beforeTool(ctx context.Context, in *input) (Output, error) {
	log, err := h.Connect(ctx)
	if err != nil {
		return Output{}, err
	}
	p, err := h.syncPolicy(ctx, log, in, true)
	if err != nil {
		return Output{}, err
	}
	call := guard.Call{ID: cmp.Or(in.Call, contracts.NewID()), Tool: in.Tool, Arguments: in.Arguments, Dir: in.Dir}
	verdict, err := p.judge(ctx, call)
	if err != nil {
		return Output{}, err
	}
	call.Arguments = approvalSubject(in)
	action, err := call.Action(verdict)
	if err != nil {
		return Output{}, err
	}
	if action, err = h.submit(ctx, log, in, action); err != nil {
		return Output{}, err
	}
	decision, reason := "deny", fmt.Sprintf("The rule %s of ebo's gate blocks this call. %s", action.Rule, action.Reason)
	switch action.State {
	case guarded.Admitted:
		if !h.Grant {
			return Output{Message: p.notice}, nil
		}
		decision, reason = "allow", action.Reason
	case guarded.AwaitingApproval:
		reason = fmt.Sprintf("The rule %s of ebo's gate wants a person's approval for this call. %s Tell the user what you want to run, and that %s. "+
			"Once it is approved, make exactly the same call again.", action.Rule, action.Reason, action.Next())
	case guarded.Rejected:
		reason = "This call has no approval: a person rejected it, or the same call made elsewhere in this session has used it."
	}
	return Output{Permission: &permission{preToolUse, decision, reason}, Message: p.notice}, nil
}

// builtinRules apply before every policy. Without them, an agent could accept a policy or approve its own run whenever the policy
// forgets to forbid that.
var builtinRules = []guard.Rule{
	{
		ID: "a-person-decides", Effect: guard.Block, Tools: []string{"*"}, Reason: "Only a person plans, approves or cancels.",
		Commands: []string{
			"ebo gate plan", "ebo gate approve*", "ebo gate authorize", "ebo gate cancel", "ebo gate recover-tool",
			// The program may go by another name.
			"* gate plan --by", "* gate approve* --by", "* gate authorize --by", "* gate cancel --by", "* gate recover-tool --by",
		},
		Except: []string{"* gate plan prepared", "echo", "printf", "grep", "rg"},
	},
	{
		ID: "the-hook-itself", Effect: guard.Block, Tools: []string{"*"}, Reason: "Only Claude Code speaks for a session.",
		Commands: []string{"ebo gate hook"}, Except: []string{"ebo gate hook --help"},
	},
	{ID: "rest", Effect: guard.Allow, Tools: []string{"*"}, Reason: "The policy decides."},
}

func (p *sessionPolicy) judge(ctx context.Context, call guard.Call) (guard.Verdict, error) {
	pin := p.session.Policy
	builtin, err := guard.NewRules(pin.Root, builtinRules...)
	if err != nil {
		return guard.Verdict{}, err
	}
	if verdict := builtin.Judge(call); verdict.Effect != guard.Allow {
		return verdict, nil
	}
	rules, err := p.rules(ctx, pin)
	if err != nil {
		return guard.Verdict{}, err
	}
	if moved := gate.TreeSwitchOf(p.in.project(), p.in.Dir).Path(pin.Root); moved != pin.Root {
		rules = rules.WithRoot(moved)
	}
	return rules.Judge(call), nil
}

// approvalSubject returns what an approval covers: the arguments and the folder. It leaves out a command's description, which the
// model words differently each time and which does not affect what runs.
func approvalSubject(in *input) []byte {
	var (
		arguments any = in.Arguments
		fields    map[string]jsontext.Value
	)
	if json.Unmarshal(in.Arguments, &fields, jsontext.AllowInvalidUTF8(true)) == nil && in.Tool == "Bash" {
		delete(fields, "description")
		arguments = fields
	}
	data, _ := streams.Encode([]any{in.Dir, arguments}) // they were read as JSON
	return data
}

// submit records a call, and waits up to h.Wait for its approval. A call that needs approval is deduplicated against the same
// pending call, so that asking again adds nothing, and an approval is used up by one execution.
func (h *Hook) submit(ctx context.Context, log *streams.Log, in *input, action guarded.Action) (guarded.Action, error) {
	until := time.Now().Add(h.Wait)
	for asked := false; ; asked = true {
		entry, err := record(ctx, log, in, func(s guarded.Session) (*guarded.Entry, error) {
			i := slices.IndexFunc(s.Pending, func(a guarded.Action) bool {
				return action.Effect == guard.Approve && a.Tool == action.Tool && a.ArgumentsHash == action.ArgumentsHash
			})
			switch {
			case i < 0 && asked:
				action.State = guarded.Rejected
			case i < 0:
				return s.Request(action)
			case s.Pending[i].State == guarded.Ready:
				return s.Move(s.Pending[i].ID, guarded.HandedOn, nil)
			default:
				action = s.Pending[i]
			}
			return nil, nil
		})
		if entry != nil {
			action = *entry.Action
		}
		if err != nil || action.State != guarded.AwaitingApproval || time.Now().After(until) {
			return action, err
		}
		time.Sleep(pollInterval)
	}
}
