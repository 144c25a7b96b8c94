// Package scrub takes out of text what must not leave a machine, and finds what is left of it.
// Where it is in doubt it removes: a word too many costs less than a key.
//
// What it removes becomes a marker such as [secret:github-token] or [email:3fa91c]. The digits
// are a pseudonym, so that two mentions of one thing stay one, and two things stay two.
package scrub

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Kind is a kind of thing that is removed.
type Kind string

// The kinds. Where two overlap, the earlier names the whole.
const (
	Reasoning   Kind = "reasoning"
	Image       Kind = "image"
	Sensitive   Kind = "sensitive-value"
	Secret      Kind = "secret"
	Environment Kind = "environment-value"
	Email       Kind = "email"
	Home        Kind = "home-path"
	Host        Kind = "host-name"
	User        Kind = "user-name"
	Correlation Kind = "correlation-id"
	Encoded     Kind = "encoded-data"
	// Fragment is a word that an earlier cut went through, and Truncated a text that was cut here.
	Fragment  Kind = "cut-word"
	Truncated Kind = "truncated-text"
)

var precedence = []Kind{Reasoning, Image, Sensitive, Correlation, Encoded, Secret, Environment, Email, Home, Host, User, Fragment}

// Phrase names the kind in a sentence.
func (k Kind) Phrase() string {
	switch k {
	case Sensitive:
		return "one of the policy's sensitiveValues"
	case Reasoning:
		return "hidden reasoning"
	case Encoded:
		return "encoded data"
	case Image, Environment, Email:
		return "an " + strings.NewReplacer("-", " ", "email", "e-mail address").Replace(string(k))
	}
	return "a " + strings.ReplaceAll(string(k), "-", " ")
}

// Options say what a scrubber knows beyond its patterns.
type Options struct {
	// Values are removed in any spelling.
	Values []string
	// Salt keeps a pseudonym from confirming a guess.
	Salt string
	// MaxString, unless zero, bounds what Text and Command return.
	MaxString int
	Machine   Machine
}

// Scrubber removes and counts. One goroutine may use it and its children at a time.
type Scrubber struct {
	salt      string
	maxString int
	homes     []string
	// given are the policy's values, and known those that were learnt.
	given, known []needle
	// ambient are the other values of the environment.
	ambient []needle
	names   names
	// people are the full names, which a scrubber shares with its parent and its children.
	people names
	// printed holds the outputs that are a password too ordinary to remove from other texts.
	printed map[string]bool
	// commands holds those of the calls that await their results, by id.
	commands map[string]string
	ids      map[string]bool
	removed  map[string]int
	// scanned saves scanning the names of fields again for each value.
	scanned map[string]Kind
}

// New returns a scrubber.
func New(o Options) *Scrubber {
	s := &Scrubber{salt: o.Salt, maxString: o.MaxString, ids: map[string]bool{}, removed: map[string]int{}, scanned: map[string]Kind{}}
	s.names, s.people, s.printed, s.commands = names{}, names{}, map[string]bool{}, map[string]string{}
	for _, value := range o.Values {
		s.given = append(s.given, spellings(value, Sensitive)...)
	}
	s.learnMachine(o.Machine)
	return s
}

// Child returns a scrubber that counts with s, and keeps to itself what it learns, but for people's full names.
func (s *Scrubber) Child() *Scrubber {
	child := *s
	child.known, child.names, child.ids = slices.Clip(s.known), maps.Clone(s.names), map[string]bool{}
	child.printed, child.commands = map[string]bool{}, map[string]string{}
	return &child
}

// Count adds to what was removed or left out.
func (s *Scrubber) Count(kind Kind, n int) {
	if n > 0 {
		s.removed[string(kind)] += n
	}
}

// Removed returns the counts by kind.
func (s *Scrubber) Removed() map[string]int { return maps.Clone(s.removed) }

// Text sanitizes a text, and only then cuts it to its bound.
func (s *Scrubber) Text(text string) string { return s.cut(s.Document(text)) }

// Document is [Scrubber.Text] without a bound.
func (s *Scrubber) Document(text string) string { return s.clean(text, learnt|prose|cuts|wholeLines) }

// Command is [Scrubber.Text] for a command line, where the value of a variable is one word.
func (s *Scrubber) Command(text string) string { return s.cut(s.clean(text, learnt|prose|cuts)) }

// Name sanitizes what attempts are grouped by, such as a label or a model. Names that differ still do afterwards.
func (s *Scrubber) Name(name string) string {
	spans := s.find(name, learnt)
	if len(spans) == 0 {
		return name
	}
	if !slices.ContainsFunc(spans, func(sp span) bool { return sp.kind != Home && sp.kind != User && sp.kind != Correlation }) && strings.ContainsAny(name, `/\`) {
		return s.clean(name, learnt)
	}
	s.Count(spans[0].kind, 1)
	return s.Pseudonym("name", name)
}

// Pseudonym stands for a value: the same for the same, under one salt.
func (s *Scrubber) Pseudonym(prefix, value string) string { return prefix + "-" + s.digest(value)[:12] }

func (s *Scrubber) digest(value string) string {
	sum := hmac.New(sha256.New, []byte(s.salt))
	sum.Write([]byte(value))
	return hex.EncodeToString(sum.Sum(nil))
}

// ID returns the pseudonym of an id of a harness or a provider. From now on, a text gets the same in its place.
func (s *Scrubber) ID(id string) string {
	if id == "" || ownID().MatchString(id) {
		return id
	}
	if !s.ids[id] {
		s.ids[id] = true
		s.Count(Correlation, 1)
	}
	return s.Pseudonym("id", strings.ToLower(id))
}

var (
	ownID  = lazy(`^id-[0-9a-f]{12}$`)
	marker = lazy(`\[(secret:[a-z0-9-]{1,30}|(home|user|host|email):[0-9a-f]{6}|reasoning|image|sensitive|env|encoded|removed)\]`)
	// colours may split a value in two, as grep's do.
	colours = lazy("\x1b\\[[0-9;?]*[A-Za-z]")
)

func (s *Scrubber) marker(sp span, value string) string {
	switch sp.kind {
	case Secret:
		return "[secret:" + sp.detail + "]"
	case Email, Home, Host, User:
		name, _, _ := strings.Cut(string(sp.kind), "-")
		return "[" + name + ":" + s.digest(strings.ToLower(cmp.Or(sp.detail, value)))[:6] + "]"
	case Correlation:
		return s.Pseudonym("id", strings.ToLower(value))
	case Environment:
		return "[env]"
	case Fragment:
		return ""
	}
	name, _, _ := strings.Cut(string(sp.kind), "-")
	return "[" + name + "]"
}

// clean replaces until nothing is found, as taking one thing out can bring another to light.
func (s *Scrubber) clean(text string, m mode) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); strings.Contains(text, "\x1b[") {
		text = colours().ReplaceAllString(text, "")
	}
	const rounds = 12
	for range rounds {
		spans := s.find(text, m)
		if len(spans) == 0 {
			return text
		}
		var out strings.Builder
		done := 0
		for _, sp := range spans {
			out.WriteString(text[done:sp.start])
			out.WriteString(s.marker(sp, text[sp.start:sp.end]))
			done = sp.end
			s.Count(sp.kind, 1)
		}
		text, m = strings.ToValidUTF8(out.String()+text[done:], ""), m&^(cuts|wholeLines)
	}
	return "[removed]"
}

// cut bounds a clean text. Half of a harmless word may look like a key, so the cut moves until none does.
func (s *Scrubber) cut(text string) string {
	if s.maxString == 0 || len(text) <= s.maxString {
		return text
	}
	s.Count(Truncated, 1)
	for limit, step := s.maxString, 16; limit >= 8; limit, step = limit-step, step*2 {
		if short := contracts.ClipMiddle(text, limit); s.Scan(short) == "" {
			return short
		}
	}
	return ""
}

// Scan returns the kind of the first thing in a text that should have been removed, or nothing.
func (s *Scrubber) Scan(text string) Kind {
	const short, many = 32, 4096
	kind, known := s.scanned[text]
	if !known {
		if kind, _ = s.Locate(text); len(s.scanned) >= many {
			clear(s.scanned)
		}
		if len(text) <= short {
			s.scanned[text] = kind
		}
	}
	return kind
}

// Locate is [Scrubber.Scan] with the line of what was found.
func (s *Scrubber) Locate(text string) (kind Kind, line int) { return s.locate(text, 0) }

// LocateInPage is [Scrubber.Locate] for HTML, whose scripts and styles have much that only looks suspect.
func (s *Scrubber) LocateInPage(page string) (kind Kind, line int) { return s.locate(page, markup) }

func (s *Scrubber) locate(text string, m mode) (Kind, int) {
	spans := s.find(text, m)
	if len(spans) == 0 {
		return "", 0
	}
	return spans[0].kind, 1 + strings.Count(text[:spans[0].start], "\n")
}
