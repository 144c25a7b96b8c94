package feedback

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// plainName matches a name that cannot mention a user, form a link, or mean anything to a shell.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.+/@-]*$`)

// publicName returns a function that keeps a harmless name, and replaces any other with a pseudonym.
func publicName(s *scrub.Scrubber) func(string) string {
	return func(name string) string {
		clean := s.Name(name)
		mayLink := strings.Contains(clean, "/@") || strings.HasPrefix(clean, "www.")
		if len(clean) <= 100 && plainName.MatchString(clean) && !mayLink {
			return clean
		}
		return s.Pseudonym("name", name)
	}
}

func (d *Draft) markdown() string {
	var text strings.Builder
	say := func(format string, v ...any) { fmt.Fprintf(&text, format+"\n", v...) }
	say("## Expected\n\n%s\n\n## Actual\n\n%s\n", d.Expected, d.Actual)
	say("Harness `%s`, model `%s`.\n", d.Harness, d.Model)
	if d.Review != contracts.ReviewProposed {
		say("- Review: %s.", d.Review)
	}
	for _, caveat := range d.Caveats {
		say("- %s", caveat)
	}
	say("\n## Whose failure\n\n`%s`: %s.\n", d.Owner, d.OwnerReason)
	say("## Evidence\n\nFinding `%s` in the attempt `%s`.\n", d.Assertion, d.Attempt)
	if len(d.Evidence) > 0 {
		say("| role | turn | event | id |\n|---|---|---|---|")
		for _, e := range d.Evidence {
			say("| %s | %d | %s | `%s` |", e.Role, e.Turn, e.What, e.Event)
		}
		say("")
	}
	say("No text of the transcript is quoted. The reporter can share it, sanitized, with `ebo export %s --class partner --out evidence.tar.gz`.\n", d.Attempt)
	say("## How to check a fix\n\n```sh\n%s\n```\n\n%s\n", strings.Join(d.Check, "\n"), d.Passes)
	say("Idempotency key: `%s`", d.Key)
	return text.String()
}

var shortRepository = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// Prefill sets the address of a tracker's form for a new issue, filled in with the draft. The
// repository is OWNER/NAME on GitHub, or the address of one on GitHub, GitLab or Gitea.
func (d *Draft) Prefill(repository string) error {
	if shortRepository.MatchString(repository) {
		repository = "https://github.com/" + repository
	}
	address, err := url.Parse(repository)
	if err != nil || !isRepositoryURL(address) {
		return contracts.Usagef("--repo takes OWNER/NAME, or the https address of a repository without credentials")
	}
	path := strings.TrimRight(address.Path, "/")
	for _, ending := range []string{"/new", "/issues", "/-", ".git"} {
		path = strings.TrimSuffix(path, ending)
	}
	query, form := url.Values{"title": {d.Title}, "body": {d.Markdown}}, "/issues/new"
	if strings.Contains(address.Host, "gitlab") {
		query, form = url.Values{"issue[title]": {d.Title}, "issue[description]": {d.Markdown}}, "/-/issues/new"
	}
	const maxURL = 8000 // the length that servers commonly accept
	d.URL = (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: path + form, RawQuery: query.Encode()}).String()
	if len(d.URL) > maxURL {
		return fmt.Errorf("the address would be longer than %d bytes; leave out --repo, and paste the Markdown", maxURL)
	}
	return nil
}

func isRepositoryURL(address *url.URL) bool {
	isWeb := address.Scheme == "https" || address.Scheme == "http"
	hasOwnerAndName := strings.Contains(strings.Trim(address.Path, "/"), "/")
	return isWeb && address.Host != "" && address.User == nil && hasOwnerAndName
}
