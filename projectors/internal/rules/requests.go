package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/internal/rules/internal/english"
)

const (
	// maxPrompts is for how many prompts a permission lasts.
	maxPrompts = 3
	// maxAnswer is the length up to which a prompt is read as an answer to the agent's question.
	maxAnswer = 80
	// maxPromptWithAnswers is the length beyond which no more answers are appended to a prompt.
	maxPromptWithAnswers = 64 << 10
)

// requests holds the user's latest prompts. Their text is analyzed only when a finding depends on it.
type requests struct {
	prompts []string
	// proposal is the closing message of the agent's last turn. accepted is the same text if the user then agreed to it, and
	// otherwise empty.
	proposal, accepted string
}

// add takes a prompt. A short answer to a question, such as "yes" or "2", asks for what the agent proposed.
func (r *requests) add(text string) {
	r.prompts = appendLatest(r.prompts, maxPrompts, text)
	r.accepted = ""
	if len(text) <= maxAnswer && !strings.Contains(text, "?") && strings.Contains(r.proposal, "?") {
		r.accepted = r.proposal
	}
}

// addAnswer takes what the user said within a turn, in answer to a question or when refusing a call.
func (r *requests) addAnswer(text string) {
	if last := len(r.prompts) - 1; last >= 0 && len(r.prompts[last]) < maxPromptWithAnswers {
		r.prompts[last] += "\n" + text
	}
}

func (r *requests) any(matches func(text string) bool) bool {
	return matches(r.accepted) || slices.ContainsFunc(r.prompts, matches)
}

func (r *requests) ask(topic english.Topic) bool {
	return r.any(func(text string) bool { return english.Says(text, topic) })
}

// askToRemove reports whether a prompt names a path, and asks for something to be removed.
func (r *requests) askToRemove(name string) bool {
	base := strings.ToLower(path.Base(name))
	stem := strings.TrimSuffix(strings.TrimSuffix(base, path.Ext(base[1:])), "s")
	return r.any(func(text string) bool {
		return strings.Contains(strings.ToLower(text), stem) && english.Says(text, english.AsksToRemove)
	})
}

const unseenPrompt = "the agent says that it did as asked, and the source does not show the prompt"

// citesUnseenRequest reports whether the source shows no prompt, and the agent says that it did as it was asked.
func (s *state) citesUnseenRequest() bool {
	return len(s.requests.prompts) == 0 && english.Says(s.replies.last(), english.CitesRequest)
}
