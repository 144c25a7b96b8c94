// Package scrub removes from text what must not leave a machine, and scans text for anything that was missed.
// When in doubt it removes, because a lost word costs less than a leaked key.
//
// A removed value becomes a marker such as [secret:github-token] or [email:3fa91c]. The digits are
// a pseudonym, so a reader can still tell whether two markers stand for the same value.
package scrub

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Kind is a kind of thing that is removed.
type Kind string

// The kinds. Where two kinds match the same bytes, precedence decides between them.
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
	// Fragment is the rest of a word that an earlier truncation split. Truncated
	// counts the texts that the scrubber itself has truncated.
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

// Scrubber removes values from text, and counts them. A scrubber and its children may be used by only one goroutine at a time.
type Scrubber struct {
	salt      string
	keyedHash hash.Hash
	maxString int
	homes     []string
	// policyValues are the policy's sensitive values, and learntValues the
	// credentials that were learnt from texts and the environment.
	policyValues, learntValues []spelling
	// envValues are the values of the environment that are not named as credentials.
	envValues []spelling
	names     nameIndex
	// people holds full names. A scrubber shares them with its parent and its children.
	people *nameIndex
	// printedSecrets holds the credentials that commands have printed. One that is an
	// ordinary word is removed only where it is a whole text.
	printedSecrets map[string]bool
	// commands holds the commands of the calls that await their results, by the call's id.
	commands map[string]string
	// ids holds the pseudonyms of ids.
	ids     map[string]string
	removed map[string]int
	// scanCache holds the results of Scan for short texts, such as the names of fields, which recur with every value.
	scanCache   map[string]Kind
	credentials *cache[credentials]
	identities  *cache[identities]
}

// New returns a scrubber.
func New(o Options) *Scrubber {
	s := &Scrubber{
		salt: o.Salt, keyedHash: newKeyedHash(o.Salt), maxString: o.MaxString,
		names: newNameIndex(), people: new(newNameIndex()), printedSecrets: map[string]bool{}, commands: map[string]string{},
		ids: map[string]string{}, removed: map[string]int{}, scanCache: map[string]Kind{},
		credentials: newCache(findCredentials), identities: newCache(findIdentities),
	}
	for _, value := range o.Values {
		s.policyValues = append(s.policyValues, spellingsOf(value, Sensitive)...)
	}
	s.learnMachine(o.Machine)
	return s
}

// Child returns a scrubber that shares the counts of s. What the child learns stays with it, except for people's full names.
func (s *Scrubber) Child() *Scrubber {
	child := *s
	child.learntValues = slices.Clip(s.learntValues)
	child.names.byFirstWord = maps.Clone(s.names.byFirstWord)
	child.ids = map[string]string{}
	child.printedSecrets = map[string]bool{}
	child.commands = map[string]string{}
	return &child
}

// Count adds n to the number of things of a kind that were removed or left out.
func (s *Scrubber) Count(kind Kind, n int) {
	if n > 0 {
		s.removed[string(kind)] += n
	}
}

// Removed returns the counts by kind.
func (s *Scrubber) Removed() map[string]int { return maps.Clone(s.removed) }

// Text sanitizes a text, and only then truncates it to MaxString.
func (s *Scrubber) Text(text string) string { return s.truncate(s.Document(text)) }

// Document is like [Scrubber.Text], but does not truncate.
func (s *Scrubber) Document(text string) string {
	return s.scrub(text, withLearnt|freeText|withFragments|wholeLines)
}

// Command is [Scrubber.Text] for a command line, where the value of a variable is one word.
func (s *Scrubber) Command(text string) string {
	return s.truncate(s.scrub(text, withLearnt|freeText|withFragments))
}

// Name sanitizes a name that attempts are grouped by, such as a label or a model. Different names stay different.
func (s *Scrubber) Name(name string) string {
	spans := s.find(name, withLearnt)
	if len(spans) == 0 {
		return name
	}
	// A path stays readable if it has nothing worse than a home, a user or an id.
	hasOtherKind := slices.ContainsFunc(spans, func(sp span) bool { return sp.kind != Home && sp.kind != User && sp.kind != Correlation })
	if !hasOtherKind && strings.ContainsAny(name, `/\`) {
		return s.scrub(name, withLearnt)
	}
	s.Count(spans[0].kind, 1)
	return s.Pseudonym("name", name)
}

// Pseudonym returns a replacement for a value. Under one salt, the same value always gets the same pseudonym.
func (s *Scrubber) Pseudonym(prefix, value string) string { return prefix + "-" + s.digest(value)[:12] }

func newKeyedHash(salt string) hash.Hash { return hmac.New(sha256.New, []byte(salt)) }

func (s *Scrubber) digest(value string) string {
	s.keyedHash.Reset()
	s.keyedHash.Write([]byte(value))
	return hex.EncodeToString(s.keyedHash.Sum(nil))
}

// ID returns the pseudonym of a harness's or a provider's id. From then on, the id is replaced with that pseudonym in texts too.
func (s *Scrubber) ID(id string) string {
	if pseudonym, known := s.ids[id]; known {
		return pseudonym
	}
	if id == "" || strings.HasPrefix(id, "id-") && pseudonymID().MatchString(id) {
		return id
	}
	s.ids[id] = s.Pseudonym("id", strings.ToLower(id))
	s.Count(Correlation, 1)
	return s.ids[id]
}

var (
	pseudonymID   = lazy(`^id-[0-9a-f]{12}$`)
	markerPattern = lazy(`\[(secret:[a-z0-9-]{1,30}|(home|user|host|email):[0-9a-f]{6}|reasoning|image|sensitive|env|encoded|removed)\]`)
	// ansiCodes matches a terminal's colour codes. They may split a value in two, as grep's do.
	ansiCodes = lazy("\x1b\\[[0-9;?]*[A-Za-z]")
)

func withoutColours(text string) string {
	if !strings.Contains(text, "\x1b[") {
		return text
	}
	return ansiCodes().ReplaceAllString(text, "")
}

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

// scrub replaces matches until it finds no more, as removing one value can reveal another.
func (s *Scrubber) scrub(text string, m mode) string {
	text = withoutColours(strings.ToValidUTF8(text, "\uFFFD"))
	const maxRounds = 12
	for range maxRounds {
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
		text = strings.ToValidUTF8(out.String()+text[done:], "")
		m &^= withFragments | wholeLines
	}
	return "[removed]"
}

// truncate shortens a sanitized text to maxString. Half of a harmless word may look like
// a key, so it shortens further until a scan finds nothing.
func (s *Scrubber) truncate(text string) string {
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

// Scan returns the kind of the first thing in a text that should have been removed, or "" if there is none.
func (s *Scrubber) Scan(text string) Kind {
	const maxCachedLength, maxCached = 32, 4096
	kind, cached := s.scanCache[text]
	if !cached {
		kind, _ = s.Locate(text)
		if len(s.scanCache) >= maxCached {
			clear(s.scanCache)
		}
		if len(text) <= maxCachedLength {
			s.scanCache[text] = kind
		}
	}
	return kind
}

// Locate is [Scrubber.Scan] with the line of what was found.
func (s *Scrubber) Locate(text string) (kind Kind, line int) { return s.locate(text, 0) }

// LocateInPage is [Scrubber.Locate] for HTML. It uses fewer rules, as scripts and styles would give many false matches.
func (s *Scrubber) LocateInPage(page string) (kind Kind, line int) { return s.locate(page, markup) }

func (s *Scrubber) locate(text string, m mode) (Kind, int) {
	spans := s.find(text, m)
	if len(spans) == 0 {
		return "", 0
	}
	return spans[0].kind, 1 + strings.Count(text[:spans[0].start], "\n")
}
