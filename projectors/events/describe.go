package events

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// describe fills in what the parts say of the attempt, without reading its events.
func (a *Attempt) describe() {
	row := &a.Row
	row.State, row.Qualification, row.Labels = contracts.StateUnknown, contracts.Qualified, map[string]string{}
	a.Capabilities = contracts.Capabilities{}
	var main contracts.Session
	for _, s := range slices.Backward(a.counted) {
		row.Records.Add(s.Records)
		maps.Copy(row.Labels, s.Labels)
		if s.Events == 0 || s.from.Harness == contracts.ProcessHarness {
			continue
		}
		row.Harness = s.from.Harness
		for capability, support := range s.channel.Capabilities {
			if s.shows(capability) && (support == contracts.Available || !a.Capabilities.Shows(capability)) {
				a.Capabilities[capability] = support
			}
		}
	}
	// A verdict in records that failed their check may be what was changed.
	if a.qualify(); row.Qualification == contracts.Unqualified {
		delete(row.Labels, "verified")
	}
	// What the user said at import outranks what the records say.
	for _, s := range slices.Backward(a.all) {
		maps.Copy(row.Labels, s.from.Chain.Tail.Labels)
	}
	// A subagent's file may sort first, and may have worked in a folder of its own.
	for _, mainOnly := range []bool{true, false} {
		for _, s := range a.counted {
			if !mainOnly || s.Groups != s.Groups.delegated() {
				main.Merge(s.Session)
			}
		}
	}
	a.Dir, row.Project, row.Model = main.Dir, orNull(project(main.Dir)), orNull(main.Model)
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// worktree matches a working copy that a harness made inside the repository.
var worktree = regexp.MustCompile(`/\.([^/]+/)?worktrees/[^/]+$`)

func project(dir string) string {
	if len(dir) > 2 && dir[1] == ':' {
		dir = strings.ToUpper(dir[:1]) + strings.ReplaceAll(dir[1:], `\`, "/")
	}
	return cmp.Or(worktree.ReplaceAllString(strings.TrimRight(dir, "/"), ""), dir)
}

func (a *Attempt) qualify() {
	digests, own, newest := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, s := range a.all {
		newest[s.source] = newest[s.source] || s.Retained == nil
	}
	for _, s := range a.all {
		if !s.combined && (s.Retained == nil || !newest[s.source]) {
			digests[s.from.Chain.Tail.SHA256] = true
		}
		own[s.session] = own[s.session] || s.Events > 0
	}
	for _, s := range a.counted {
		if broken := s.from.broken(); broken != "" {
			a.lower(contracts.Unqualified, broken)
		}
		for _, note := range s.Notes {
			if note.SHA256 == "" || !digests[note.SHA256] {
				a.lower(note.AtBest, note.Text)
			}
		}
		if s.from.TornIn == s.session {
			a.lower(contracts.QualifiedWithGaps, "the last record is torn")
		}
		if s.from.Chain.Tail.Binding != (contracts.Binding{}) {
			continue
		}
		if s.Parent != "" && !own[s.Parent] {
			a.lower(contracts.QualifiedWithGaps, "a subagent's parent session is missing")
		}
		if fork := s.Session.ForkOf; fork != "" && s.agent == "" && !hasEvents(a.view, contracts.SessionID(s.from.Harness, fork)) {
			a.lower(contracts.QualifiedWithGaps, "the session that it was forked from is missing")
		}
	}
	var all groups
	for _, s := range a.counted {
		all |= s.Groups
	}
	if all != 0 && all == all.delegated() {
		a.lower(contracts.QualifiedWithGaps, "a subagent's parent session is missing")
	}
	if n := a.Row.Records.Malformed; n > 0 {
		a.lower(contracts.QualifiedWithGaps, fmt.Sprintf("malformed records: %d", n))
	}
}

var qualifications = []contracts.Qualification{contracts.Qualified, contracts.QualifiedWithGaps, contracts.Incomplete, contracts.Unqualified}

// lower names a gap, and keeps the attempt's qualification from being better than atBest.
func (a *Attempt) lower(atBest contracts.Qualification, gap string) {
	if slices.Index(qualifications, atBest) > slices.Index(qualifications, a.Row.Qualification) {
		a.Row.Qualification = atBest
	}
	if i, found := slices.BinarySearch(a.Row.Gaps, gap); !found {
		a.Row.Gaps = slices.Insert(a.Row.Gaps, i, gap)
	}
}
