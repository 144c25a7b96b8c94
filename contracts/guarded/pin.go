package guarded

import "slices"

// PolicyTool is the tool of the action that asks a person to accept a changed policy. Its ArgumentsHash is the file's digest.
const PolicyTool = "(policy)"

// Pin names a policy by its content.
type Pin struct {
	// Digest is the hash of the file, and names the blob that holds its text. It is empty if there is no file.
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

// SeePolicy compares the policy's file with the session, and returns the next entry that this calls for, or nil. A change is
// proposed once, with the action that propose returns, which is nil if the file is not a valid policy. The change is pinned only
// if a person has approved that action, and the file is still the same.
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
	a.ID, a.Session = ActionID(s.ID, a.Name), s.ID
	a.Tool, a.ArgumentsHash = PolicyTool, file.Digest
	a.State = AwaitingApproval
	return s.withAction(Requested, *a)
}
