package guarded

import "slices"

// PolicyTool is the tool of the action that asks a person to accept a changed policy. Its ArgumentsHash is the file's digest.
const PolicyTool = "(policy)"

// Pin names a policy by its content.
type Pin struct {
	// Digest is that of the file, and names the blob that holds it. It is empty if there is no file.
	Digest string `json:"digest"`
	File   string `json:"file"`
	// Root is the folder that its paths start from.
	Root string `json:"root"`
}

// Proposal returns the pending action that asks for a changed policy to be accepted, or nil.
func (s Session) Proposal() *Action {
	if i := slices.IndexFunc(s.Pending, func(a Action) bool { return a.Tool == PolicyTool }); i >= 0 {
		return &s.Pending[i]
	}
	return nil
}

// SeePolicy returns the next entry that the state of the policy's file calls for, or nil. A change is
// proposed once, by the action that propose returns, which is nil for a file that is no policy.
// It is pinned only if a person has approved that action, and the file is still the same.
func (s Session) SeePolicy(file Pin, propose func() *Action) (*Entry, error) {
	proposal := s.Proposal()
	switch {
	case proposal != nil && proposal.ArgumentsHash != file.Digest:
		return s.Move(proposal.ID, Withdrawn, nil)
	case proposal != nil && proposal.State == Ready:
		s.Policy = file
		return s.Move(proposal.ID, HandedOn, nil)
	case file.Digest == s.SeenPolicy:
		return nil, nil
	}
	s.SeenPolicy = file.Digest
	if file.Digest == s.Policy.Digest {
		return s.Note(PolicySeen)
	}
	a := propose()
	if a == nil {
		return s.Note(PolicySeen)
	}
	a.ID, a.Session, a.Tool, a.ArgumentsHash, a.State = ActionID(s.ID, a.Name), s.ID, PolicyTool, file.Digest, AwaitingApproval
	return s.with(Requested, *a)
}
