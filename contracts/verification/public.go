package verification

import (
	"fmt"
	"slices"
)

// WithoutText returns a copy of a step with only its states, numbers, times and digests. Checks and outcomes are named by their
// indexes in the contract. Only listed fields are copied, so a new field is left out by default.
func (s *Step) WithoutText(c *Contract) *Step {
	public := &Step{Run: s.Run, Transition: Transition{From: s.From, To: s.To, Time: s.Time, By: s.By}}
	if p := s.Plan; p != nil {
		public.Plan = &Plan{
			Contract: c.withoutText(), ContractDigest: p.ContractDigest, ContractApproved: p.ContractApproved,
			Baseline: p.Baseline.withoutText(), AllowDirty: p.AllowDirty, ContextHash: p.ContextHash, Supersedes: p.Supersedes,
		}
	}
	if s.Source != nil {
		public.Source = new(s.Source.withoutText())
	}
	if d := s.Decision; d != nil {
		public.Decision = &Decision{Approved: d.Approved, ContractDigest: d.ContractDigest, SourceDigest: d.SourceDigest}
	}
	if s.Verification != nil {
		public.Verification = s.Verification.withoutText(c)
	}
	return public
}

func (s Source) withoutText() Source {
	return Source{Commit: s.Commit, Digest: s.Digest, Changed: s.Changed}
}

func (c *Contract) checkName(id string) string {
	return fmt.Sprint("check-", 1+slices.IndexFunc(c.Checks, func(check Check) bool { return check.ID == id }))
}

func (c *Contract) outcomeName(id string) string {
	return fmt.Sprint("outcome-", 1+slices.IndexFunc(c.Task.Outcomes, func(o Outcome) bool { return o.ID == id }))
}

func (c *Contract) withoutText() Contract {
	public := Contract{SchemaVersion: c.SchemaVersion, Tracking: Tracking{Required: c.Tracking.Required}, Budget: c.Budget}
	for _, check := range c.Checks {
		public.Checks = append(public.Checks, Check{ID: c.checkName(check.ID), Category: check.Category, Required: check.Required, TimeoutMs: check.TimeoutMs})
	}
	for _, o := range c.Task.Outcomes {
		outcome := Outcome{ID: c.outcomeName(o.ID)}
		for _, id := range o.Checks {
			outcome.Checks = append(outcome.Checks, c.checkName(id))
		}
		public.Task.Outcomes = append(public.Task.Outcomes, outcome)
	}
	return public
}

func (v *Verification) withoutText(c *Contract) *Verification {
	public := &Verification{DurationMs: v.DurationMs, BudgetExceeded: v.BudgetExceeded}
	for _, r := range v.Checks {
		public.Checks = append(public.Checks, CheckResult{
			ID: c.checkName(r.ID), Status: r.Status, ExitCode: r.ExitCode, DurationMs: r.DurationMs, Structured: r.Structured,
		})
	}
	for _, o := range v.Outcomes {
		public.Outcomes = append(public.Outcomes, OutcomeResult{c.outcomeName(o.ID), o.Status})
	}
	return public
}
