package atlas

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/streams"
)

// The gate's pages are read-only: an approval is bound to a working tree, which only the gate's commands can see.
type gatesPage struct {
	Total int                    `json:"total"`
	Runs  []verification.Summary `json:"runs"`
	// Waiting holds the tool calls that wait for a person's answer.
	Waiting []waitingCall `json:"waiting"`
	Pager   pager         `json:"-"`
}

type waitingCall struct {
	guarded.Action `json:",embed"`
	Agent          string `json:"agent"`
	// Project is that of the session's run, or else the folder of its policy. It is null if the session has neither.
	Project *string `json:"project"`
	Run     string  `json:"runId,omitzero"`
}

// waitingCalls returns the calls that wait for a person, the oldest first.
func waitingCalls(sessions []guarded.Session, runs []verification.Summary) (all []waitingCall) {
	projects := map[string]string{}
	for _, run := range runs {
		projects[run.ID] = run.Project
	}
	for _, s := range sessions {
		call := waitingCall{Agent: s.Agent.ID, Run: s.Run}
		if project := cmp.Or(projects[s.Run], s.Policy.Root); project != "" {
			call.Project = &project
		}
		for _, a := range s.Pending {
			if a.Next() != "" {
				call.Action = a
				all = append(all, call)
			}
		}
	}
	slices.SortStableFunc(all, func(x, y waitingCall) int { return cmp.Compare(x.Requested, y.Requested) })
	return all
}

func handleGateRuns(pc *pageContext) (any, error) {
	page, err := pc.intParam("page", 1, 1<<20)
	if err != nil {
		return nil, err
	}
	p := &gatesPage{}
	var sessions []guarded.Session
	err = concurrently(
		storeIn(&p.Runs, func() ([]verification.Summary, error) { return streams.All(pc.ctx, pc.conn, query.GateRuns, "") }),
		storeIn(&sessions, func() ([]guarded.Session, error) { return streams.All(pc.ctx, pc.conn, query.GuardSessions, "") }),
	)
	p.Waiting = waitingCalls(sessions, p.Runs)
	slices.Reverse(p.Runs)
	p.Total = len(p.Runs)
	p.Pager = pc.pager(page, defaultRows, len(p.Runs))
	pc.Live = "log"
	p.Runs = p.Runs[min((page-1)*defaultRows, p.Total):p.Pager.To]
	return p, err
}

type gatePage struct {
	Run      *verification.Run `json:",embed"`
	Sessions []guarded.Session `json:"sessions"`
}

func handleGateRun(pc *pageContext) (_ any, err error) {
	p := &gatePage{}
	if p.Run, err = streams.One(pc.ctx, pc.conn, query.GateRun, pc.httpRequest.PathValue("run")); err != nil {
		return nil, err
	}
	pc.Title, pc.Live = p.Run.Contract.Task.Intent, "log"
	p.Sessions, err = streams.All(pc.ctx, pc.conn, query.GuardSessions, p.Run.ID)
	return p, err
}

type gateCheck struct {
	verification.Check
	Result verification.CheckResult
}

// Checks gives each check of the contract with its result.
func (p *gatePage) Checks() (all []gateCheck) {
	for _, c := range p.Run.Contract.Checks {
		check := gateCheck{c, verification.CheckResult{Status: verification.NotRun}}
		if results := p.Run.Verification; results != nil {
			if i := slices.IndexFunc(results.Checks, func(r verification.CheckResult) bool { return r.ID == c.ID }); i >= 0 {
				check.Result = results.Checks[i]
			}
		}
		all = append(all, check)
	}
	return all
}

// Outcome gives an outcome's status.
func (p *gatePage) Outcome(id string) verification.Status {
	if results := p.Run.Verification; results != nil {
		if i := slices.IndexFunc(results.Outcomes, func(r verification.OutcomeResult) bool { return r.ID == id }); i >= 0 {
			return results.Outcomes[i].Status
		}
	}
	return verification.NotRun
}

// ApprovalCommand returns the command that approves or authorizes the run, or "" if the run waits for neither.
func (p *gatePage) ApprovalCommand() string {
	verb := map[verification.State]string{verification.AwaitingApproval: "approve", verification.AwaitingAuthorization: "authorize"}[p.Run.State]
	if verb == "" {
		return ""
	}
	return "gate " + verb + " " + p.Run.ID + " approved --by human"
}

// gateState converts a state to the lower-case, hyphenated form that badges use.
func gateState(s verification.State) string {
	return strings.ReplaceAll(strings.ToLower(string(s)), "_", "-")
}
