package events

import (
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
)

// ReasonUnqualified is the reason why an unqualified attempt has no observations or findings.
const ReasonUnqualified = "the attempt is unqualified"

const gapMissingParent = "a subagent's parent session is missing"

// qualify lists the gaps that the parts' summaries show, and lowers the attempt's qualification for them.
func (a *Attempt) qualify() {
	digests := a.currentDigests()
	sessionHasEvents := map[string]bool{}
	for _, p := range a.parts {
		if p.EventCount > 0 {
			sessionHasEvents[p.sessionID] = true
		}
	}
	var allGroups groupSet
	for _, p := range a.counted {
		allGroups |= p.Groups
		if reason := p.source.brokenReason(); reason != "" {
			a.downgrade(contracts.Unqualified, reason)
		}
		for _, note := range p.Notes {
			// A note with a digest applies only while none of the attempt's sources has that digest.
			if note.SHA256 == "" || !digests[note.SHA256] {
				a.downgrade(note.AtBest, note.Text)
			}
		}
		if p.source.TornSession == p.sessionID {
			a.AddGap("the last record is torn")
		}
		if p.source.isBound() {
			continue
		}
		if p.Parent != "" && !sessionHasEvents[p.Parent] {
			a.AddGap(gapMissingParent)
		}
		isFork := p.Session.ForkOf != "" && p.agent == ""
		if isFork && !hasEvents(a.view, contracts.SessionID(p.source.Harness, p.Session.ForkOf)) {
			a.AddGap("the session that it was forked from is missing")
		}
	}
	if allGroups != 0 && !allGroups.hasMainAgent() {
		a.AddGap(gapMissingParent)
	}
	if n := a.Row.Records.Malformed; n > 0 {
		a.AddGap(fmt.Sprintf("malformed records: %d", n))
	}
}

// currentDigests returns the SHA-256 of each source's latest generation that has records of the attempt.
func (a *Attempt) currentDigests() map[string]bool {
	hasNewest := map[string]bool{}
	for _, p := range a.parts {
		if p.Retained == nil {
			hasNewest[p.sourceID] = true
		}
	}
	digests := map[string]bool{}
	for _, p := range a.parts {
		isLatest := p.Retained == nil || !hasNewest[p.sourceID]
		if isLatest && !p.combined {
			digests[p.source.Chain.Tail.SHA256] = true
		}
	}
	return digests
}

// AddGap names something that the attempt's records lack. The attempt is then at best qualified with gaps.
func (a *Attempt) AddGap(gap string) { a.downgrade(contracts.QualifiedWithGaps, gap) }

var qualificationsBestFirst = []contracts.Qualification{contracts.Qualified, contracts.QualifiedWithGaps, contracts.Incomplete, contracts.Unqualified}

// downgrade names a gap, and keeps the attempt's qualification from being better than atBest.
func (a *Attempt) downgrade(atBest contracts.Qualification, gap string) {
	if slices.Index(qualificationsBestFirst, atBest) > slices.Index(qualificationsBestFirst, a.Row.Qualification) {
		a.Row.Qualification = atBest
	}
	if i, found := slices.BinarySearch(a.Row.Gaps, gap); !found {
		a.Row.Gaps = slices.Insert(a.Row.Gaps, i, gap)
	}
}
