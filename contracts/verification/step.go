package verification

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Step is a transition of a run, with the data that the transition needs.
type Step struct {
	Run string `json:"runId"`
	Transition
	Plan         *Plan         `json:"plan,omitzero"`
	Source       *Source       `json:"source,omitzero"`
	Verification *Verification `json:"verification,omitzero"`
	Decision     *Decision     `json:"decision,omitzero"`
}

var legalTransitions = map[State][]State{
	Clarifying:            {Planned, Implementing},
	Planned:               {Implementing, Stale, Cancelled},
	Implementing:          {Verifying, Stale, Cancelled},
	Verifying:             {AwaitingApproval, Blocked, Stale, Cancelled},
	AwaitingApproval:      {AwaitingAuthorization, Complete, Blocked, Stale, Cancelled},
	AwaitingAuthorization: {Complete, Blocked, Stale, Cancelled},
	Complete:              {Stale},
	Blocked:               {Superseded},
	Stale:                 {Superseded},
	Cancelled:             {Superseded},
}

// Leads reports whether a run can go from this state to another.
func (s State) Leads(to State) bool { return slices.Contains(legalTransitions[s], to) }

// Open returns the run that a step with a plan opens in a gate, after the fact at a position.
func Open(s *Step, gate string, after uint64) (*Run, error) {
	retry := s.Plan.Supersedes != ""
	switch {
	case s.Run == "" || s.From != Clarifying || !s.From.Leads(s.To) || retry != (s.To == Implementing):
		return nil, fmt.Errorf("no run opens from %s to %s", s.From, s.To)
	case len(s.Plan.Contract.Task.Ambiguities) > 0:
		return nil, errors.New("the contract has open ambiguities")
	case !retry && s.Plan.ContractApproved && s.By != Human:
		return nil, errors.New("only a person approves a contract")
	}
	return &Run{ID: s.Run, State: s.To, Gate: gate, Plan: *s.Plan, History: []Transition{s.Transition}, After: after}, nil
}

// Concerns reports whether a step is one for [Run.Apply]: the run's own, or the opening of its retry.
func (r *Run) Concerns(s *Step) bool {
	return s.Plan == nil && s.Run == r.ID || s.Plan != nil && s.Plan.Supersedes == r.ID
}

// Apply makes a transition. If the transition is not legal, it returns the reason and leaves the run unchanged.
func (r *Run) Apply(s *Step) error {
	t := s.Transition
	if s.Plan != nil {
		t.From, t.To, t.Reason = r.State, Superseded, "retried as "+s.Run
	}
	if t.From != r.State || !r.State.Leads(t.To) {
		return fmt.Errorf("a run that is %s cannot become %s", r.State, t.To)
	}
	if err := r.validateStep(s, t); err != nil {
		return err
	}
	switch {
	case t.To == Superseded:
		r.SupersededBy = s.Run
	case t.To == Verifying:
		r.Source = s.Source
	case t.From == Verifying:
		r.Verification = s.Verification
	case t.From == AwaitingApproval:
		r.Approval = s.Decision
	case t.From == AwaitingAuthorization:
		r.Authorization = s.Decision
	}
	r.State = t.To
	r.History = append(r.History, t)
	return nil
}

// validateStep checks that a step has the actor and the data that its transition requires.
func (r *Run) validateStep(s *Step, t Transition) error {
	decides := (t.From == AwaitingApproval || t.From == AwaitingAuthorization) && t.To != Stale && t.To != Cancelled
	v := cmp.Or(s.Verification, &Verification{})
	switch {
	case (decides || t.To == Cancelled) && t.By != Human:
		return errors.New("only a person makes that decision")
	case decides != (s.Decision != nil), decides && (*s.Decision != r.DecisionOf(s.Decision.Approved) || t.To != r.Decided(s.Decision.Approved)):
		return errors.New("the decision is not about this run's contract and source")
	case t.To == Verifying && s.Source == nil:
		return errors.New("the checks are bound to no source")
	case t.To == AwaitingApproval && (v.BudgetExceeded || len(v.Lacking(&r.Contract)) > 0):
		return errors.New("the checks have not passed")
	case t.To == Superseded && (s.Plan == nil || s.Plan.ContractApproved && (!r.ContractApproved || s.Plan.ContractDigest != r.ContractDigest)):
		return errors.New("the retry is missing, or claims an approval that its contract never had")
	}
	return nil
}

// DecisionOf returns a person's yes or no to a run that awaits approval or authorization.
func (r *Run) DecisionOf(approved bool) Decision {
	d := Decision{Approved: approved, ContractDigest: r.ContractDigest, SourceDigest: r.Source.Digest}
	if r.State == AwaitingAuthorization {
		d.Target = r.Contract.Tracking.Target
	}
	return d
}

// Decided returns the state that such an answer leads to.
func (r *Run) Decided(approved bool) State {
	switch {
	case !approved:
		return Blocked
	case r.State == AwaitingApproval && r.Contract.Tracking.Required:
		return AwaitingAuthorization
	}
	return Complete
}
