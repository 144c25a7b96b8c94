package contracts

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts/fact"
)

// The roots of ebo's NATS subjects. The first three are stored in the log.
const (
	NativeSubjects    = "ebo.native."
	FactSubjects      = "ebo.fact."
	BlobSubjects      = "ebo.blob."
	EventSubjects     = "ebo.event."
	AssertionSubjects = "ebo.assertion."
	QuerySubjects     = "ebo.query."
	AdminSubjects     = "ebo.admin."
)

// NativeSubject is where one source's bytes are published.
func NativeSubject(harness, origin, source string) string {
	return subject(NativeSubjects, harness, origin, source)
}

// EventSubject is where an attempt's events of one family are announced.
func EventSubject(harness, attempt string, family Family) string {
	return subject(EventSubjects, harness, attempt, string(family))
}

// AssertionSubject is where an assertion is announced.
func AssertionSubject(a *Assertion) string {
	return subject(AssertionSubjects, a.Harness, a.Attempt, a.Author().Name())
}

// FactSubject is where facts of one kind and key are published.
func FactSubject(kind fact.AnyKind, key string) string {
	return subject(FactSubjects, string(kind.Name()), key)
}

// FactPattern matches the subjects of all facts of one kind.
func FactPattern(kind fact.AnyKind) string { return FactSubjects + string(kind.Name()) + ".*" }

// SourceID names the source that is published on a native subject.
func SourceID(subject string) string { return DeriveID("source", subject) }

// GenerationSubject is where a copy into another log stores a generation that cannot go on its source's
// own subject, because that has a later one. It is read as an earlier generation of the same file.
func GenerationSubject(subject string, generation int) string {
	return subject + ".g" + strconv.Itoa(generation)
}

var generationToken = regexp.MustCompile(`^((?:[^.]+\.){4}[^.]+)(?:\.g\d+)+$`)

// FileSubject returns the subject that a [GenerationSubject] was made from, and any other as it is.
func FileSubject(subject string) string {
	if !strings.Contains(subject, ".g") {
		return subject
	}
	return generationToken.ReplaceAllString(subject, "$1")
}

// subject keeps each token one token, and no wildcard, whatever it holds.
func subject(root string, tokens ...string) string {
	for i, token := range tokens {
		tokens[i] = strings.Map(func(r rune) rune {
			if r <= ' ' || r > '~' || r == '.' || r == '*' || r == '>' {
				return '_'
			}
			return r
		}, token)
		if token == "" {
			tokens[i] = "_"
		}
	}
	return root + strings.Join(tokens, ".")
}
