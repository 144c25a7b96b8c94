// Package gitoutput reads what git, and the programs of hosting services, print of the commits and pull requests that they make.
package gitoutput

import (
	"regexp"
	"strings"
)

// Commit is what git prints of a commit that it has made. Branch is empty if none is checked out.
type Commit struct{ Branch, Hash, Subject string }

const mergeReport = "Merge made by "

var (
	commitReport = regexp.MustCompile(`^\[(?:detached HEAD|([^\s\]]+))(?: \([^)]+\))? ([0-9a-f]{7,64})\] (.*)`)
	// pullRequestURL captures the URL of the repository.
	pullRequestURL = regexp.MustCompile(`(https?://[^\s"'<>()\\]+?)(?:/-)?/(?:pull|pulls|merge_requests|pull-requests|pullrequest)/\d+\b`)
)

// maxReports bounds what Reports returns, in bytes.
const maxReports = 8 << 10

// Reports returns the lines of an output that report a commit, a merge or a pull request.
func Reports(output string) string {
	var reports strings.Builder
	for line := range strings.Lines(output) {
		isReport := line[0] == '[' && commitReport.MatchString(line) || strings.HasPrefix(line, mergeReport) ||
			strings.HasPrefix(line, "http") && pullRequestURL.MatchString(line)
		if isReport && reports.Len()+len(line) < maxReports {
			reports.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	return reports.String()
}

// Commits returns the commits that an output reports in lines such as "[main 1a2b3c4] Subject".
func Commits(output string) (commits []Commit) {
	for line := range strings.Lines(output) {
		if match := commitReport.FindStringSubmatch(line); match != nil {
			commits = append(commits, Commit{Branch: match[1], Hash: match[2], Subject: strings.TrimSpace(match[3])})
		}
	}
	return commits
}

// Merges counts the merge commits that an output reports. Git does not print their hashes.
func Merges(output string) int { return strings.Count("\n"+output, "\n"+mergeReport) }

// PullRequests returns the URLs of pull requests in an output. It leaves out what a server says in answer to a push.
func PullRequests(output string) (urls []string) {
	for line := range strings.Lines(output) {
		if url := pullRequestURL.FindString(line); url != "" && !strings.HasPrefix(line, "remote:") {
			urls = append(urls, url)
		}
	}
	return urls
}

// RepositoryOf returns the URL of a pull request's repository, or "".
func RepositoryOf(pullRequest string) string {
	if match := pullRequestURL.FindStringSubmatch(pullRequest); match != nil {
		return match[1]
	}
	return ""
}

// remoteReport matches the URL, which is no local path, in a line of git push, fetch, pull or remote -v.
var remoteReport = regexp.MustCompile(`(?m)^(?:To |From |origin\t)((?:https?|ssh|git)://\S+|(?:\S+@)?[\w-]+(?:\.[\w-]+)+:\S+)(?: \(fetch\))?\r?$`)

// Remote returns the first URL of a remote that an output shows, or "".
func Remote(output string) string {
	if match := remoteReport.FindStringSubmatch(output); match != nil {
		return match[1]
	}
	return ""
}
