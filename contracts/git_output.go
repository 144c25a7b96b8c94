package contracts

import (
	"regexp"
	"strings"
)

// This file reads what git, and the programs of hosting services, print of the commits and pull requests that they make.

// GitCommit is what git prints of a commit that it has made. Branch is empty if none is checked out.
type GitCommit struct{ Branch, Hash, Subject string }

const mergeReport = "Merge made by "

var (
	commitReport = regexp.MustCompile(`^\[(?:detached HEAD|([^\s\]]+))(?: \([^)]+\))? ([0-9a-f]{7,64})\] (.*)`)
	// pullRequestURL captures the URL of the repository.
	pullRequestURL = regexp.MustCompile(`(https?://[^\s"'<>()\\]+?)(?:/-)?/(?:pull|pulls|merge_requests|pull-requests|pullrequest)/\d+\b`)
)

// maxReports bounds what GitReports returns, in bytes.
const maxReports = 8 << 10

// GitReports returns the lines of an output that report a commit, a merge or a pull request.
func GitReports(output string) string {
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

// ReportedCommits returns the commits that an output reports in lines such as "[main 1a2b3c4] Subject".
func ReportedCommits(output string) (commits []GitCommit) {
	for line := range strings.Lines(output) {
		if line[0] != '[' {
			continue
		}
		if match := commitReport.FindStringSubmatch(line); match != nil {
			commits = append(commits, GitCommit{Branch: match[1], Hash: match[2], Subject: strings.TrimSpace(match[3])})
		}
	}
	return commits
}

// ReportedMerges counts the merge commits that an output reports. Git does not print their hashes.
func ReportedMerges(output string) int { return strings.Count("\n"+output, "\n"+mergeReport) }

// ReportedPullRequests returns the URLs of pull requests in an output. It leaves out what a server says in answer to a push.
func ReportedPullRequests(output string) (urls []string) {
	for line := range strings.Lines(output) {
		if url := pullRequestURL.FindString(line); url != "" && !strings.HasPrefix(line, "remote:") {
			urls = append(urls, url)
		}
	}
	return urls
}

// RepositoryOfPullRequest returns the URL of a pull request's repository, or "".
func RepositoryOfPullRequest(pullRequest string) string {
	if match := pullRequestURL.FindStringSubmatch(pullRequest); match != nil {
		return match[1]
	}
	return ""
}

// remoteReport matches the URL, which is no local path, in a line of git push, fetch, pull or remote -v.
var remoteReport = regexp.MustCompile(`(?m)^(?:To |From |origin\t)((?:https?|ssh|git)://\S+|(?:\S+@)?[\w-]+(?:\.[\w-]+)+:\S+)(?: \(fetch\))?\r?$`)

// ReportedRemote returns the first URL of a remote that an output shows, or "".
func ReportedRemote(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "To ") && !strings.HasPrefix(line, "From ") && !strings.HasPrefix(line, "origin\t") {
			continue
		}
		if match := remoteReport.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}
