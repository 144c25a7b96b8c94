package events

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// describe fills in what the parts' summaries say of the attempt, without reading its events.
func (a *Attempt) describe() {
	row := &a.Row
	row.State = contracts.StateUnknown
	row.Qualification = contracts.Qualified
	row.Labels = map[string]string{}
	a.Capabilities = contracts.Capabilities{}
	// The best part comes last, so that its labels and its harness win.
	for _, p := range slices.Backward(a.counted) {
		row.Records.Add(p.Records)
		maps.Copy(row.Labels, p.Labels)
		if p.EventCount == 0 || p.source.Harness == contracts.ProcessHarness {
			continue
		}
		row.Harness = p.source.Harness
		for capability, support := range p.channel.Capabilities {
			noWorse := support == contracts.Available || !a.Capabilities.Shows(capability)
			if noWorse && p.provides(capability) {
				a.Capabilities[capability] = support
			}
		}
	}
	a.qualify()
	if row.Qualification == contracts.Unqualified {
		// If the records failed their integrity check, the verdict in them may be the very thing that was changed.
		delete(row.Labels, "verified")
	}
	// The labels that the user gave at import outrank those in the records.
	for _, p := range slices.Backward(a.parts) {
		maps.Copy(row.Labels, p.source.Chain.Tail.Labels)
	}
	session := a.mainSession()
	a.Dir = session.Dir
	row.Project = nilIfEmpty(projectOf(session.Dir))
	row.Model = nilIfEmpty(session.Model)
	row.Title, row.Remote = oneLineTitle(session.Title), session.Remote
	a.describeBranchAndVersion()
}

// describeBranchAndVersion chooses the branch and the harness's version under which most of the main agent's events were recorded.
func (a *Attempt) describeBranchAndVersion() {
	var branches, versions nameCounts
	hasMainAgent := slices.ContainsFunc(a.counted, (*openPart).isMainAgents)
	for _, p := range a.counted {
		if hasMainAgent && !p.isMainAgents() {
			continue
		}
		branches = branches.atLeast(p.Branches)
		if p.source.Harness == a.Row.Harness {
			versions = versions.atLeast(p.Versions)
		}
	}
	a.Row.Branch, a.Row.Version = nilIfEmpty(chooseBranch(branches)), nilIfEmpty(versions.mostUsed())
}

// isMainAgents reports whether the part has events of the main agent.
func (p *openPart) isMainAgents() bool { return p.agent == "" && p.Groups.hasMainAgent() }

// mainSession merges what the parts say of their sessions. The main agent's parts go
// first, because a subagent's file may sort before them, and the subagent may have worked in a folder of its own.
func (a *Attempt) mainSession() (session contracts.Session) {
	for _, p := range a.counted {
		if p.isMainAgents() {
			session.Merge(p.Session)
		}
	}
	for _, p := range a.counted {
		other := p.Session
		if p.agent != "" {
			other.Title = "" // a subagent's title names only its own task
		}
		session.Merge(other)
	}
	return session
}

func nilIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// worktreeSuffix matches the path, within a repository, of a working copy that a harness made there.
var worktreeSuffix = regexp.MustCompile(`/\.([^/]+/)?worktrees/[^/]+$`)

// projectOf returns the project's folder for a working directory.
func projectOf(dir string) string {
	if hasDriveLetter := len(dir) > 2 && dir[1] == ':'; hasDriveLetter {
		dir = strings.ToUpper(dir[:1]) + strings.ReplaceAll(dir[1:], `\`, "/")
	}
	return cmp.Or(worktreeSuffix.ReplaceAllString(strings.TrimRight(dir, "/"), ""), dir)
}
