package scrub

import (
	"regexp"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/DefangLabs/secret-detector/pkg/detectors/artifactory"
	"github.com/DefangLabs/secret-detector/pkg/detectors/aws"
	"github.com/DefangLabs/secret-detector/pkg/detectors/azure"
	"github.com/DefangLabs/secret-detector/pkg/detectors/github"
	"github.com/DefangLabs/secret-detector/pkg/detectors/keyword"
	"github.com/DefangLabs/secret-detector/pkg/detectors/mailchimp"
	"github.com/DefangLabs/secret-detector/pkg/detectors/npm"
	"github.com/DefangLabs/secret-detector/pkg/detectors/sendgrid"
	"github.com/DefangLabs/secret-detector/pkg/detectors/slack"
	"github.com/DefangLabs/secret-detector/pkg/detectors/square"
	"github.com/DefangLabs/secret-detector/pkg/detectors/stripe"
	"github.com/DefangLabs/secret-detector/pkg/detectors/twilio"
	library "github.com/DefangLabs/secret-detector/pkg/secrets"

	"github.com/ebo/ebo/contracts/ascii"
	"github.com/ebo/ebo/contracts/secrets"
)

// version rises whenever the same text would be sanitized differently.
const version = "2"

// Version names the rules, and the library that adds to them.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if strings.HasSuffix(module.Path, "/secret-detector") {
				return version + ", secret-detector " + module.Version
			}
		}
	}
	return version
}

// The details of a secret that is known by its looks alone, and by its name alone.
const (
	opaque = "opaque"
	named  = "named"
)

// The library's own scanner expects a configuration file, and misses a token that stands in a
// sentence. So its rules are given the words of a text, and the names with their values.
var (
	tokenRules = sync.OnceValue(func() map[string]library.Detector {
		return map[string]library.Detector{
			"artifactory-key": artifactory.NewDetector(), "aws-access-key-id": aws.NewClientIdDetector(), "aws-mws-key": aws.NewMWSKeyDetector(),
			"azure-storage-key": azure.NewDetector(), "github-token": github.NewDetector(), "mailchimp-key": mailchimp.NewDetector(),
			"npm-token": npm.NewDetector(), "sendgrid-key": sendgrid.NewDetector(), "slack-token": slack.NewDetector(),
			"square-token": square.NewDetector(), "stripe-key": stripe.NewDetector(), "twilio-key": twilio.NewDetector(),
		}
	})
	// The argument is the least entropy of a value, in bits for each character.
	nameRule = sync.OnceValue(func() library.Detector { return keyword.NewDetector("2.2") })
)

func detects(rule library.Detector, name, value string) bool {
	found, err := rule.ScanMap(map[string]string{name: value})
	return err != nil || len(found) > 0
}

// glued matches tokens whose prefix leaves no doubt, whatever stands before it.
var glued = map[string]func() *regexp.Regexp{
	"aws-access-key-id": lazy(`AKIA[A-Z0-9]{16}`),
	"github-token":      lazy(`gh[pousr]_\w{30,}`),
}

// findCredentials finds what has a credential's format or name.
func findCredentials(spans []span, text string) []span {
	for _, found := range secrets.ByFormat(text) {
		spans = append(spans, span{found.Start, found.End, Secret, found.Kind})
	}
	for start, end := range dottedChars.Runs(text, 20) {
		word := strings.TrimRight(text[start:end], ".")
		for kind, pattern := range glued {
			for _, place := range pattern().FindAllStringIndex(word, -1) {
				spans = append(spans, span{start + place[0], start + place[1], Secret, kind})
			}
		}
		if len(word) > secrets.LongestBase64 || !strings.ContainsAny(word, ascii.Digits) || ownID().MatchString(word) || ulid().MatchString(word) {
			continue
		}
		for kind, rule := range tokenRules() {
			if detects(rule, "", word) {
				spans = append(spans, span{start, start + len(word), Secret, kind})
			}
		}
	}
	return spans
}

var ulid = lazy(`^[0-7][0-9A-HJKMNP-TV-Z]{25}$`)

// findSuspects finds what may be a credential: a random word, or a literal that is given to a name such as "password".
func findSuspects(spans []span, text string) []span {
	for _, found := range secrets.ByLooks(text) {
		if found.End-found.Start <= secrets.LongestBase64 {
			spans = append(spans, span{found.Start, found.End, Secret, opaque})
		}
	}
	for _, separator := range []string{":", "="} {
		for i := range ascii.Places(text, separator) {
			if start, end := literalAfter(text, i); end > start && NamesSecret(nameBefore(text, i), text[start:end]) {
				spans = append(spans, span{start, end, Secret, named})
			}
		}
	}
	return spans
}

// NamesSecret reports whether a name says that its value is a secret.
func NamesSecret(name, value string) bool {
	// This only spares most names the rule's slow pattern.
	for _, hint := range []string{"key", "pass", "pwd", "secret", "token", "contrase"} {
		if strings.Contains(ascii.Fold(name), hint) {
			return detects(nameRule(), name, value)
		}
	}
	return false
}

var (
	blanks    = ascii.SetOf(" \t")
	closers   = ascii.SetOf(" \t\"'`]")
	bareChars = ascii.SetOf(ascii.Alphanumerics + "_-+/=.!@#$%^&~?")
)

func nameBefore(text string, separator int) string {
	end := closers.Start(text, separator, 4)
	return text[wordChars.Start(text, end, 64):end]
}

// literalAfter returns the place of a quoted string, or of a word with a letter and a digit, that follows a separator.
func literalAfter(text string, separator int) (start, end int) {
	const longest = 200
	start = blanks.End(text, separator+1)
	rest := ascii.Window(text, start, longest)
	if quote := ascii.At(rest, 0); quotes[quote] {
		value, _, closed := strings.Cut(rest[1:], string(quote))
		if closed && !strings.Contains(value, "\n") && strings.Count(value, " ") < 4 && !strings.HasPrefix(value, " ") {
			return start + 1, start + 1 + len(value)
		}
		return 0, 0
	}
	word := strings.TrimRight(rest[:bareChars.End(rest, 0)], ".")
	if next := ascii.At(rest, len(word)); next == '(' || next == '[' || next == '<' || !strings.ContainsAny(word, ascii.Digits) || !strings.ContainsAny(word, ascii.Lower+ascii.Upper) {
		return 0, 0
	}
	return start, start + len(word)
}
