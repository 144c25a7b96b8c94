package contracts

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

// BoundsVersion rises whenever an event keeps or masks other text or ids than before,
// which rebuilds the views.
const BoundsVersion = 7

// How many bytes of each kind of text an event keeps.
const (
	maxName    = 512
	maxMessage = 16 << 10
	maxCommand = 32 << 10
	maxOutput  = 1200 // most of it from the end, where a test runner sums up
	maxLines   = 2 << 10
	maxOther   = 240
	maxChanges = 500
)

// Clip cuts text to at most limit bytes, at a character boundary, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return head(text, limit-len("…")) + "…"
}

func head(text string, n int) string {
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// CutMark stands where [ClipMiddle] has cut a text.
const CutMark = "\n…\n"

// ClipMiddle is like [Clip], but keeps the first quarter and the end.
func ClipMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	from := len(text) - (limit - limit/4 - len(CutMark))
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return head(text, limit/4) + CutMark + text[from:]
}

// Bound turns the whole text that a normalizer passed into what an event keeps.
// Credentials are masked first, as a cut could leave half of one unrecognisable.
func (e *Event) Bound() {
	if e.Kind == KindCall {
		e.setSignature()
	}
	e.Input = nil
	switch e.Kind {
	case KindPrompt, KindReply:
		e.Text = e.maskAndClip(e.Text, maxMessage)
	case KindResult, KindCheck:
		e.boundOutput(maxOutput)
	case KindProgress:
		e.boundOutput(maxOther)
	case KindPullRequest:
		e.Text = BareRemote(e.Text)
	case KindReasoning:
		e.Text = ""
	default:
		e.Text = e.maskAndClip(e.Text, maxOther)
	}
	e.Command = e.maskAndClip(e.Command, maxCommand)
	e.Reason = e.maskAndClip(e.Reason, maxMessage)
	e.Screenshot = e.maskAndClip(e.Screenshot, maxName)
	e.Path = e.maskAndClip(e.Path, maxName*8)
	if len(e.Changes) > maxChanges {
		e.Changes, e.Truncated = e.Changes[:maxChanges], true
	}
	e.Changes = slices.Clone(e.Changes)
	for i := range e.Changes {
		c := &e.Changes[i]
		c.Path = e.maskAndClip(c.Path, maxName*8)
		c.Removed = e.maskAndClip(c.Removed, maxLines)
		c.Added = e.maskAndClip(c.Added, maxLines)
	}
	names := []*string{
		&e.Agent, &e.NativeID, &e.NativeParent, &e.Name, &e.Model, &e.Call, &e.Tool, &e.Server, &e.Child, &e.Usage.Tier, &e.Usage.Region,
	}
	for _, name := range names {
		*name = Clip(*name, maxName)
	}
	slices.Sort(e.Secrets)
	e.Secrets = slices.Compact(e.Secrets)
}

// boundOutput masks and cuts a call's output.
func (e *Event) boundOutput(limit int) {
	whole := e.Text
	e.Text = e.maskAndClip(whole, limit)
	if e.Truncated {
		e.Reports, _ = secrets.Mask(strings.ToValidUTF8(GitReports(whole), "\uFFFD"))
	}
}

// bound masks and cuts what a normalizer says of a session.
func (s *Session) bound() {
	s.Version, s.Branch = Clip(s.Version, maxName), Clip(s.Branch, maxName)
	s.Remote = BareRemote(s.Remote)
	if s.Title != "" {
		masked, _ := secrets.Mask(s.Title)
		s.Title = Clip(masked, maxName)
	}
}

// BareRemote returns a repository's URL without the parts that may hold a credential: user, password, query and fragment.
func BareRemote(url string) string {
	if url == "" {
		return ""
	}
	scheme, rest, hasScheme := strings.Cut(strings.TrimSpace(url), "://")
	if hasScheme {
		scheme += "://"
	} else {
		scheme, rest = "", scheme
	}
	if strings.HasPrefix(rest, "git@") { // the user that all share over SSH
		scheme += "git@"
	}
	// A password may hold any character, so all up to the last @ goes.
	rest = rest[strings.LastIndexByte(rest, '@')+1:]
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	masked, _ := secrets.Mask(scheme + rest)
	return Clip(masked, maxName)
}

// setSignature sets a call's signature. If the call has no command or path that describes it,
// its arguments become its text.
func (e *Event) setSignature() {
	sum := xxhash.New()
	_, _ = sum.WriteString(e.Tool + "\x00")
	if e.Command != "" {
		// A shell tool's other arguments, such as a description, do not change what runs.
		_, _ = sum.WriteString(strings.TrimSpace(e.Command))
	} else {
		input := jsonl.Compact(e.Input)
		_, _ = sum.Write(input)
		_, _ = sum.WriteString(e.Path)
		for _, c := range e.Changes {
			_, _ = sum.WriteString(c.Path + c.Removed + c.Added)
		}
		if e.Text == "" && len(e.Changes) == 0 && e.Action != ActionRead {
			e.Text = string(input)
		}
	}
	e.Signature = sum.Sum64()
}

func (e *Event) maskAndClip(text string, limit int) string {
	if text == "" {
		return ""
	}
	masked, found := secrets.Mask(text)
	if len(found) > 0 && len(e.Exposures) == 0 {
		e.Exposures = secrets.Exposures(text)
	}
	text = masked
	e.Secrets = append(e.Secrets, found...)
	e.Truncated = e.Truncated || len(text) > limit
	text = ClipMiddle(text, limit)
	if utf8.ValidString(text) { // checking is many times faster than replacing
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
