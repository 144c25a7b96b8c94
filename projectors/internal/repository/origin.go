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

// History is what git printed in an attempt's own folder.
type History struct {
	// Commits holds a hash of each commit's id and subject.
	Commits []uint64
	// MovedFrom and MovedTo are the URLs of a repository whose host said that it has moved.
	MovedFrom, MovedTo string
}

// HistoryReader makes a [History] from an attempt's events.
type HistoryReader struct {
	History
	dir string
	// away is set while the shell may be in another folder than dir.
	away bool
	// calls holds the calls that ran git in dir, and for each whether it listed commits.
	calls map[string]bool
}

// NewHistoryReader returns the reader for an attempt that worked in a folder.
func NewHistoryReader(dir string) *HistoryReader {
	return &HistoryReader{dir: artifacts.Resolve("", dir), calls: map[string]bool{}}
}

var (
	changesFolder  = regexp.MustCompile(`(?:^|[\s;&|(])(?:cd|pushd)\s+["']?([^\s;&|)"']+)`)
	runsElsewhere  = regexp.MustCompile(`\s-C\s|--git-dir|GIT_DIR|\b(?:ssh|docker|kubectl|submodule|clone)\s`)
	listsCommits   = regexp.MustCompile(`\bgit (?:--no-pager )?log\b`)
	listedCommit   = regexp.MustCompile(`(?m)^[*| ]*([0-9a-f]{7,40}) (?:\([^)\n]*\) )?(.+)`)
	movedElsewhere = regexp.MustCompile(`(?s)repository moved\. Please use the new location:\s+remote:\s+(\S+).*?\nTo (\S+)`)
)

// Add reads an event.
func (r *HistoryReader) Add(e *contracts.Event) {
	if e.Kind == contracts.KindCall && e.Command != "" {
		r.addCall(e)
		return
	}
	listed, own := r.calls[e.Call]
	switch {
	case !own:
	case e.Kind == contracts.KindCommit:
		r.addCommit(e.Name, e.Text)
	case e.Kind == contracts.KindResult:
		r.addOutput(e.Text, listed)
	}
}

func (r *HistoryReader) addCall(e *contracts.Event) {
	elsewhere := e.Path != "" && artifacts.Resolve(r.dir, e.Path) != r.dir
	if !strings.Contains(e.Command, "cd ") && !strings.Contains(e.Command, "pushd ") {
		elsewhere = elsewhere || r.away
	} else {
		for _, m := range changesFolder.FindAllStringSubmatch(e.Command, -1) {
			r.away = artifacts.Resolve("", m[1]) != r.dir
			elsewhere = elsewhere || r.away
		}
	}
	if !elsewhere && !r.away && strings.Contains(e.Command, "git ") && !runsElsewhere.MatchString(e.Command) {
		r.calls[e.Call] = listsCommits.MatchString(e.Command)
	}
}

func (r *HistoryReader) addOutput(text string, listsCommits bool) {
	if listsCommits && len(r.Commits) < maxCommits {
		for _, m := range listedCommit.FindAllStringSubmatch(text, maxCommits) {
			r.addCommit(m[1], m[2])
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
