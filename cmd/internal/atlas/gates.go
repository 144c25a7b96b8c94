package atlas

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/streams"
)

// The gate's pages decide nothing: an approval is bound to a working tree, which only the gate's commands can see.
type gatesPage struct {
	Total int                    `json:"total"`
	Runs  []verification.Summary `json:"runs"`
	// Waiting holds the tool calls that a person must answer for.
	Waiting []guarded.Action `json:"waiting"`
	Pager   pager            `json:"-"`
}

func gateRuns(v *visit) (any, error) {
	page, err := v.number("page", 1, 1<<20)
	if err != nil {
		return nil, err
	}
	p := &gatesPage{}
	err = together(
		into(&p.Runs, func() ([]verification.Summary, error) { return streams.All(v.ctx, v.conn, query.GateRuns, "") }),
		into(&p.Waiting, func() ([]guarded.Action, error) { return streams.All(v.ctx, v.conn, query.GuardActions, "") }),
	)
	slices.Reverse(p.Runs)
	p.Total, p.Pager, v.Live = len(p.Runs), v.pager(page, usualRows, len(p.Runs)), "log"
	p.Runs = p.Runs[min((page-1)*usualRows, p.Total):p.Pager.To]
	p.Waiting = slices.DeleteFunc(p.Waiting, func(a guarded.Action) bool { return a.Next() == "" })
	return p, err
}

type gatePage struct {
	Run      *verification.Run `json:",inline"`
	Sessions []guarded.Session `json:"sessions"`
}

func gateRun(v *visit) (_ any, err error) {
	p := &gatePage{}
	if p.Run, err = streams.One(v.ctx, v.conn, query.GateRun, v.request.PathValue("run")); err != nil {
		return nil, err
	}
	v.Title, v.Live = p.Run.Contract.Task.Intent, "log"
	p.Sessions, err = streams.All(v.ctx, v.conn, query.GuardSessions, p.Run.ID)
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
		if v := p.Run.Verification; v != nil {
			if i := slices.IndexFunc(v.Checks, func(r verification.CheckResult) bool { return r.ID == c.ID }); i >= 0 {
				check.Result = v.Checks[i]
			}
		}
		all = append(all, check)
	}
	return all
}

// Outcome gives an outcome's status.
func (p *gatePage) Outcome(id string) verification.Status {
	if v := p.Run.Verification; v != nil {
		if i := slices.IndexFunc(v.Outcomes, func(r verification.OutcomeResult) bool { return r.ID == id }); i >= 0 {
			return v.Outcomes[i].Status
		}
	}
	return verification.NotRun
}

// Answer is the command with which a person moves the run on, if it waits for one.
func (p *gatePage) Answer() string {
	verb := map[verification.State]string{verification.AwaitingApproval: "approve", verification.AwaitingAuthorization: "authorize"}[p.Run.State]
	if verb == "" {
		return ""
	}
	return "gate " + verb + " " + p.Run.ID + " approved --by human"
}

// gateState spells a state as other badges are.
func gateState(s verification.State) string {
	return strings.ReplaceAll(strings.ToLower(string(s)), "_", "-")
}
