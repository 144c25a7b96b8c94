package scrub

import "github.com/ebo/ebo/contracts/parse/secrets"

// Version names the rules. It rises whenever the same text would be sanitized differently.
const Version = "4"

// known is the detail of a secret that another text has shown to be one.
const known = "known"

func addSecrets(spans []span, found []secrets.Found) []span {
	for _, f := range found {
		spans = append(spans, span{f.Start, f.End, Secret, f.Kind})
	}
	return spans
}

// findPlaced finds the credentials that only their place shows. A scan takes just those that look like
// no word, as a doubt is reason to remove a value and not to refuse a bundle.
func findPlaced(spans []span, text string, m mode) []span {
	for _, f := range secrets.ByPlace(text) {
		if m&prose != 0 || secrets.Distinctive(text[f.Start:f.End]) {
			spans = append(spans, span{f.Start, f.End, Secret, f.Kind})
		}
	}
	return spans
}

var ulid = lazy(`^[0-7][0-9A-HJKMNP-TV-Z]{25}$`)
