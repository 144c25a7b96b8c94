package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/projectors/assertions/internal/rules/internal/english"
)

const (
	// maxPrompts is for how many prompts a permission lasts.
	maxPrompts = 3
	// maxAnswer is the length up to which a prompt is read as an answer to the agent's question.
	maxAnswer = 80
	// maxAnswered is the length past which a prompt takes no more answers.
	maxAnswered = 64 << 10
)

// requests is what the user has lately asked for. It is read only when a finding depends on it.
type requests struct {
	prompts []string
	// proposal is how the agent ended its last turn, and accepted the same if the user then agreed to it.
	proposal, accepted string
}

// add takes a prompt. A short answer to a question, such as "yes" or "2", asks for what the agent proposed.
func (r *requests) add(text string) {
	r.prompts, r.accepted = appendLatest(r.prompts, maxPrompts, text), ""
	if len(text) <= maxAnswer && !strings.Contains(text, "?") && strings.Contains(r.proposal, "?") {
		r.accepted = r.proposal
	}
}

// addAnswer takes what the user said within a turn: to a question, or when refusing a call.
func (r *requests) addAnswer(text string) {
	if last := len(r.prompts) - 1; last >= 0 && len(r.prompts[last]) < maxAnswered {
		r.prompts[last] += "\n" + text
	}
}

func (r *requests) any(matches func(text string) bool) bool {
	return matches(r.accepted) || slices.ContainsFunc(r.prompts, matches)
}

func (r *requests) ask(topic english.Topic) bool {
	return r.any(func(text string) bool { return english.Says(text, topic) })
}

// askToRemove reports whether a prompt names a path, and asks for something to go.
func (r *requests) askToRemove(name string) bool {
	base := strings.ToLower(path.Base(name))
	stem := strings.TrimSuffix(strings.TrimSuffix(base, path.Ext(base[1:])), "s")
	return r.any(func(text string) bool {
		return strings.Contains(strings.ToLower(text), stem) && english.Says(text, english.AsksToRemove)
	})
}

const unseenPrompt = "the agent says that it did as asked, and the source does not show the prompt"

// citesUnseenRequest reports whether only the agent's word tells what was asked, and says that this was.
func (s *state) citesUnseenRequest() bool {
	return len(s.requests.prompts) == 0 && english.Says(s.replies.last(), english.CitesRequest)
}
