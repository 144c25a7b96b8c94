package scrub

import (
	"github.com/ebo/ebo/contracts/parse/secrets"
)

// Version names the rules. It rises whenever the same text would be sanitized differently.
const Version = "5"

// learntDetail is the detail of a secret that was learnt from another text.
const learntDetail = "known"

func addSecrets(spans []span, found []secrets.Match) []span {
	for _, f := range found {
		spans = append(spans, span{f.Start, f.End, Secret, f.Kind})
	}
	return spans
}

// addByContext adds the credentials that only their context shows. A scan keeps just those that do not look like a
// word, because a doubtful value is worth removing, but not worth refusing a bundle for.
func addByContext(spans []span, text string, found []secrets.Match, m mode) []span {
	for _, f := range found {
		if m&freeText != 0 || secrets.IsDistinctive(text[f.Start:f.End]) {
			spans = append(spans, span{f.Start, f.End, Secret, f.Kind})
		}
	}
	return spans
}

var ulid = lazy(`^[0-7][0-9A-HJKMNP-TV-Z]{25}$`)
