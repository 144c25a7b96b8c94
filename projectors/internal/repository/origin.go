// Package repository works out which attempts worked in one repository, and names it.
//
// Each attempt gives an [Origin], from its own records alone. [Join] reads all of them, so its result depends on which attempts
// there are, and not on the order in which they came. It leaves two folders apart where the evidence is in doubt.
package repository

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/artifacts"
	"github.com/ebo/ebo/projectors/internal/effects"
)

// maxCommits is the most commits that an origin keeps. One is enough to join two clones.
const maxCommits = 32

// Origin is what one attempt shows of its repository.
type Origin struct {
	// Folder is the project's, and Remote a URL. Either may be empty.
	Folder, Remote string
	// OnBranch is set if the records name a branch, which shows that Folder is in a working tree.
	OnBranch bool
	History
}

// OriginOf returns an attempt's origin.
func OriginOf(row *contracts.Attempt, h History) Origin {
	o := Origin{Remote: row.Remote, OnBranch: row.Branch != nil && *row.Branch != "HEAD", History: h}
	if row.Project != nil {
		o.Folder = *row.Project
	}
	return o
}

// Clone identifies the attempts with the same folder and remote, which have the same repository.
func (o Origin) Clone() uint64 { return xxhash.Sum64String(o.Folder + "\x00" + o.Remote) }

// History is what git and the tests printed in an attempt's own folder.
type History struct {
	// Commits holds a hash of each commit's id and subject.
	Commits []uint64
	// MovedFrom and MovedTo are the URLs of a repository whose host said that it has moved.
	MovedFrom, MovedTo string
	// Package is the import path of a Go package that was tested. It may start with the repository's URL.
	Package string
}

// HistoryReader makes a [History] from an attempt's events.
type HistoryReader struct {
	History
	dir string
	// away is set while the shell may be in another folder than dir.
	away bool
	// calls holds the command of each call that may have run git or tests in dir.
	calls map[string]string
}

// NewHistoryReader returns the reader for an attempt that worked in a folder.
func NewHistoryReader(dir string) *HistoryReader {
	return &HistoryReader{dir: artifacts.Resolve("", dir), calls: map[string]string{}}
}

var (
	changesFolder  = regexp.MustCompile(`^[\s;&|(]?cd\s+["']?([^\s;&|)"']+)`)
	listsCommits   = regexp.MustCompile(`\bgit (?:--no-pager )?log\b`)
	listedCommit   = regexp.MustCompile(`(?m)^[*| ]*([0-9a-f]{7,40}) (?:\([^)\n]*\) )?(.+)`)
	testedPackage  = regexp.MustCompile(`(?m)^(?:ok  |FAIL)\t([\w.-]+/[\w./-]+)\t`)
	movedElsewhere = regexp.MustCompile(`(?s)repository moved\. Please use the new location:\s+remote:\s+(\S+).*?\nTo (\S+)`)
)

// Add reads an event.
func (r *HistoryReader) Add(e *contracts.Event) {
	if e.Kind == contracts.KindCall && e.Command != "" {
		r.addCall(e)
		return
	}
	switch command := r.calls[e.Call]; {
	case command == "":
	case e.Kind == contracts.KindCommit && effects.ActsIn(command, r.dir):
		r.addCommit(e.Name, e.Text)
	case e.Kind == contracts.KindResult:
		r.addOutput(command, e.Text)
	}
}

func (r *HistoryReader) addCall(e *contracts.Event) {
	// A shell may stay where an earlier call left it.
	if at := strings.LastIndex(e.Command, "cd "); at >= 0 {
		if m := changesFolder.FindStringSubmatch(e.Command[max(at-1, 0):]); m != nil {
			r.away = artifacts.Resolve("", m[1]) != r.dir
		}
	}
	if !r.away && (strings.Contains(e.Command, "git ") || r.Package == "" && strings.Contains(e.Command, "test")) {
		r.calls[e.Call] = e.Command
	}
}

func (r *HistoryReader) addOutput(command, text string) {
	if len(r.Commits) < maxCommits && listsCommits.MatchString(command) && effects.ActsIn(command, r.dir) {
		for _, m := range listedCommit.FindAllStringSubmatch(text, maxCommits) {
			r.addCommit(m[1], m[2])
		}
	}
	if r.Package == "" && strings.Contains(text, "\t") {
		if m := testedPackage.FindStringSubmatch(text); m != nil && effects.ActsIn(command, r.dir) {
			r.Package = m[1]
		}
	}
	if m := movedElsewhere.FindStringSubmatch(text); m != nil {
		r.MovedTo, r.MovedFrom = parseRemote(m[1]).url(), parseRemote(m[2]).url()
	}
}

// addCommit takes the subject too, because among many commits two may share seven digits.
func (r *HistoryReader) addCommit(hash, subject string) {
	const subjectBytes = 24
	subject = strings.TrimSpace(subject)
	if !artifacts.IsHash(hash) || subject == "" || len(r.Commits) == maxCommits {
		return
	}
	commit := xxhash.Sum64String(hash[:artifacts.MinHash] + subject[:min(len(subject), subjectBytes)])
	if !slices.Contains(r.Commits, commit) {
		r.Commits = append(r.Commits, commit)
	}
}
