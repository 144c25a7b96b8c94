// Package artifacts collects what an attempt left behind: the files that it changed, its commits and its pull requests.
// Filters find attempts by them.
package artifacts

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// MinHash is the fewest digits that name a commit.
const MinHash = 7

// Set is one attempt's artifacts. Each list is sorted.
type Set struct {
	// Files are absolute, if the attempt's folder is known.
	Files, Commits, PullRequests []string
}

// Collector makes a [Set] from an attempt's events.
type Collector struct {
	dir                          string
	files, commits, pullRequests map[string]bool
}

// NewCollector returns the collector for an attempt that worked in a folder.
func NewCollector(dir string) *Collector {
	return &Collector{dir: dir, files: map[string]bool{}, commits: map[string]bool{}, pullRequests: map[string]bool{}}
}

// Add reads an event.
func (c *Collector) Add(e *contracts.Event) {
	switch {
	case e.Kind == contracts.KindFileChange:
		for _, change := range e.Changes {
			if change.Path != "" {
				c.files[Resolve(c.dir, change.Path)] = true
			}
		}
	case e.Kind == contracts.KindCommit && IsHash(e.Name):
		c.commits[strings.ToLower(e.Name)] = true
	case e.Kind == contracts.KindPullRequest && e.Text != "":
		c.pullRequests[PullRequest(e.Text)] = true
	}
}

// Set returns what the events have shown.
func (c *Collector) Set() Set {
	return Set{slices.Sorted(maps.Keys(c.files)), slices.Sorted(maps.Keys(c.commits)), slices.Sorted(maps.Keys(c.pullRequests))}
}

// Resolve returns a path with forward slashes. A relative one is joined to dir.
func Resolve(dir, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	switch {
	case len(name) > 1 && name[1] == ':':
		return path.Clean(strings.ToUpper(name[:1]) + name[1:])
	case dir == "" || strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~"):
		return path.Clean(name)
	}
	return path.Join(Resolve("", dir), name)
}

// EndsWith reports whether the last components of a path are those of end. An absolute end must be the whole path.
func EndsWith(name, end string) bool {
	rest, found := strings.CutSuffix(name, end)
	return found && (rest == "" || strings.HasSuffix(rest, "/"))
}

// IsHash reports whether a text can name a commit.
func IsHash(text string) bool {
	return len(text) >= MinHash && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

var pullRequestURL = regexp.MustCompile(`^(?:[a-z]+://)?(?:www\.)?(.*?/(?:pulls?|pull-requests|pullrequest|merge_requests)/\d+)(?:[/?#.].*)?$`)

// PullRequest returns a pull request's URL in lower case, without its scheme and without what follows its number.
func PullRequest(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if m := pullRequestURL.FindStringSubmatch(url); m != nil {
		return m[1]
	}
	return strings.TrimPrefix(strings.TrimRight(url, "/"), "#")
}

// ChangedFile reports whether a changed file's path ends with one that [Resolve] has returned.
func (s Set) ChangedFile(end string) bool {
	return slices.ContainsFunc(s.Files, func(name string) bool { return EndsWith(name, end) })
}

// MadeCommit reports whether a commit has a hash, which is in lower case. Either of the two may be the shorter one.
func (s Set) MadeCommit(hash string) bool {
	return slices.ContainsFunc(s.Commits, func(made string) bool { return strings.HasPrefix(made, hash) || strings.HasPrefix(hash, made) })
}

// HasPullRequest reports whether a pull request's URL ends with one that [PullRequest] has returned. So its number will do.
func (s Set) HasPullRequest(end string) bool {
	return slices.ContainsFunc(s.PullRequests, func(url string) bool { return EndsWith(url, end) })
}
