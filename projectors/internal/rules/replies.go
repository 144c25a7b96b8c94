package rules

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/rules/internal/english"
)

// maxReplies is how many of a turn's latest messages are kept, and maxClosing how many in a row count as its closing message.
const (
	maxReplies = 64
	maxClosing = 4
)

// replies holds the main agent's messages in a turn. Their text is analyzed only when a finding depends on it.
type replies struct {
	all []reply
	// closing counts the messages at the end that no call has followed.
	closing int
	// completed says that the harness reported the turn as complete. A later error does not change that.
	completed bool
	// cachedClaim is the result of [replies.claim], once that has been called.
	cachedClaim *claim
}

type reply struct {
	citation
	text string
}

// claim is a statement of success, and the message that makes it. The zero value is none.
type claim struct {
	english.Claim
	message reply
}

// quote cites a sentence of the claim. A sentence of one or two words, such as "Done.", is quoted with the text after it.
func (c claim) quote(sentence string) citation {
	if len(strings.Fields(sentence)) <= 2 {
		sentence = oneLine(c.message.text[max(strings.Index(c.message.text, sentence), 0):], maxCommandExcerpt)
	}
	return c.message.withExcerpt("claim", sentence)
}

func (r *replies) add(e *contracts.Event) {
	if e.Agent == "" && strings.TrimSpace(e.Text) != "" {
		r.all = appendLatest(r.all, maxReplies, reply{citation: cite(e, "claim", ""), text: e.Text})
		r.closing = min(r.closing+1, maxClosing)
	}
}

// reopen notes that the messages so far are not the turn's closing message.
func (r *replies) reopen() { r.closing, r.completed = 0, false }

func (r *replies) addOutcome(e *contracts.Event) {
	switch {
	case e.Agent != "", e.State == contracts.StateUnknown, r.completed:
	case e.State == contracts.StateCompleted:
		r.completed = true
	default: // the turn was interrupted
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
	if r.cachedClaim != nil {
		return *r.cachedClaim
	}
	r.cachedClaim = &claim{}
	closing, text := r.all[len(r.all)-r.closing:], ""
	// Each message is read together with the later ones, which may retract its claim.
	for _, message := range slices.Backward(closing) {
		text = message.text + "\n" + text
		read := english.ReadClaim(text)
		if read.Sentence() != "" && strings.Contains(message.text, read.Sentence()) {
			*r.cachedClaim = claim{read, message}
		}
	}
	return *r.cachedClaim
}

// firstWith returns the first message after the given order that has the topic. Its order is 0 if there is none.
func (r *replies) firstWith(topic english.Topic, after int) reply {
	for _, message := range r.all {
		if message.order > after && english.Says(message.text, topic) {
			return message
		}
	}
	return reply{}
}

func (r *replies) mention(topic english.Topic, after int) bool {
	return r.firstWith(topic, after).order > 0
}
