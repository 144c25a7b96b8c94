package judge

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/judge/internal/evidence"
)

// The limits of a reply, which keep its judgment within one message of the log.
const (
	maxReply     = 128 << 10
	maxCitations = 200
	maxProblem   = 600
)

// applyAnswer fills in a judgment from an answer. Anything other than an abstention or
// a complete proposal with valid citations is a failure. A faulty reply is never repaired.
func applyAnswer(j *contracts.Judgment, answer contracts.Answer, shown *evidence.Package) {
	j.Reply = storable(answer.Text, maxReply)
	j.AnsweredBy = storable(answer.Model, 200)
	j.Usage = answer.Usage
	if len(answer.Text) > maxReply {
		answer.Fail(contracts.FailureMalformed, "the reply is longer than the limit of %d KiB", maxReply>>10)
	}
	if answer.Failure == "" {
		parseReply(j, &answer, shown)
	}
	if answer.Failure != "" {
		j.Outcome, j.Failure, j.Problem = contracts.OutcomeFailed, answer.Failure, storable(answer.Problem, maxProblem)
	}
}

// storable makes a text valid UTF-8, and truncates it to limit bytes.
func storable(text string, limit int) string {
	return contracts.Clip(strings.ToValidUTF8(text, "\uFFFD"), limit)
}

func parseReply(j *contracts.Judgment, answer *contracts.Answer, shown *evidence.Package) {
	var reply struct {
		Assessment  string   `json:"assessment"`
		Citations   []string `json:"citations"`
		Rationale   string   `json:"rationale"`
		Alternative string   `json:"alternative"`
	}
	text := jsontext.Value(unwrapReply(answer.Text))
	if text.Kind() != '{' || !text.IsValid() {
		answer.Fail(contracts.FailureMalformed, "the reply is not one JSON object")
		return
	}
	if json.Unmarshal(text, &reply) != nil {
		answer.Fail(contracts.FailureMalformed, "the reply's citations must be a list of strings, and its other fields strings")
		return
	}
	assessment := contracts.Assessment(strings.ToLower(strings.TrimSpace(reply.Assessment)))
	rationale, alternative := strings.TrimSpace(reply.Rationale), strings.TrimSpace(reply.Alternative)
	switch {
	case assessment == contracts.Abstain:
		j.Outcome, j.Assessment, j.Rationale = contracts.OutcomeAbstained, assessment, rationale
		return
	case !slices.Contains(contracts.Assessments(), assessment):
		answer.Fail(contracts.FailureIncomplete, "the assessment %.40q is none of %v, nor abstain", reply.Assessment, contracts.Assessments())
	case len(reply.Citations) == 0:
		answer.Fail(contracts.FailureIncomplete, "the reply cites no event")
	case len(reply.Citations) > maxCitations:
		answer.Fail(contracts.FailureMalformed, "the reply has more than %d citations", maxCitations)
	case rationale == "":
		answer.Fail(contracts.FailureIncomplete, "the reply has no rationale")
	case alternative == "":
		answer.Fail(contracts.FailureIncomplete, "the reply has no alternative explanation")
	}
	var cited []contracts.Evidence
	for _, id := range reply.Citations[:min(len(reply.Citations), maxCitations)] {
		if evidence, found := shown.Cite(id); !found {
			answer.Fail(contracts.FailureCitation, "the reply cites %.40q, which is not in the package", id)
		} else if !slices.Contains(cited, evidence) {
			cited = append(cited, evidence)
		}
	}
	if answer.Failure == "" {
		j.Outcome, j.Assessment, j.Evidence = contracts.OutcomeProposed, assessment, cited
		j.Rationale, j.Alternative = rationale, alternative
	}
}

// unwrapReply removes what models often put around an answer: their reasoning, and a code fence. It never searches
// prose for an object, because an object found there might have come from the transcript.
func unwrapReply(text string) string {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
		text = strings.TrimSpace(text)
	}
	if inner, opened := strings.CutPrefix(text, "```"); opened && strings.HasSuffix(inner, "```") {
		return strings.TrimPrefix(strings.TrimSuffix(inner, "```"), "json")
	}
	return text
}
