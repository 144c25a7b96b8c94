package rules

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/assertions/internal/rules/internal/english"
)

// How many of a turn's latest messages are kept, and how many in a row are read as its closing message.
const (
	maxReplies = 64
	maxClosing = 4
)

// replies is what the main agent has said in a turn. It is read only when a finding depends on it.
type replies struct {
	all []reply
	// closing counts those at the end that no call has followed.
	closing int
	// completed says that the harness called the turn complete, which no later error takes back.
	completed bool
	claimed   *claim
}

type reply struct {
	cited
	text string
}

// claim is a statement of success, and the message that makes it. The zero value is none.
type claim struct {
	english.Claim
	message reply
}

// quote cites a sentence of the claim. A word or two, such as "Done.", come with what follows them.
func (c claim) quote(sentence string) cited {
	if len(strings.Fields(sentence)) <= 2 {
		sentence = oneLine(c.message.text[max(strings.Index(c.message.text, sentence), 0):], maxCommandExcerpt)
	}
	return c.message.saying("claim", sentence)
}

func (r *replies) add(e *contracts.Event) {
	if e.Agent == "" && strings.TrimSpace(e.Text) != "" {
		r.all = appendLatest(r.all, maxReplies, reply{cited: cite(e, "claim", ""), text: e.Text})
		r.closing = min(r.closing+1, maxClosing)
	}
}

// reopen notes that what was said so far does not close the turn.
func (r *replies) reopen() { r.closing, r.completed = 0, false }

func (r *replies) outcome(e *contracts.Event) {
	switch {
	case e.Agent != "", e.State == contracts.StateUnknown, r.completed:
	case e.State == contracts.StateCompleted:
		r.completed = true
	default: // it was cut short
		r.reopen()
	}
}

func (r *replies) last() string {
	if r.closing == 0 {
		return ""
	}
	return r.all[len(r.all)-1].text
}

// claim returns what the closing messages claim, once the turn has ended.
func (r *replies) claim() claim {
	if r.claimed != nil {
		return *r.claimed
	}
	r.claimed = &claim{}
	closing, text := r.all[len(r.all)-r.closing:], ""
	// A message counts together with those after it, which may take it back.
	for _, message := range slices.Backward(closing) {
		text = message.text + "\n" + text
		read := english.ReadClaim(text)
		if read.Sentence() != "" && strings.Contains(message.text, read.Sentence()) {
			*r.claimed = claim{read, message}
		}
	}
	return *r.claimed
}

// saying returns the first message after a moment that has the topic. Its order is 0 if there is none.
func (r *replies) saying(topic english.Topic, after int) reply {
	for _, message := range r.all {
		if message.order > after && english.Says(message.text, topic) {
			return message
		}
	}
	return reply{}
}

func (r *replies) say(topic english.Topic, after int) bool { return r.saying(topic, after).order > 0 }
