package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// documentRef names a document by its id and the digest of its content.
type documentRef struct{ ID, Digest string }

// sampleFile has the fields of an ebo.review-sample/v1 that ebo reads.
type sampleFile struct {
	Candidates []struct {
		Assertion documentRef
		Context   struct{ RunID, AttemptID string }
	}
}

// historyFile is an ebo.review-history/v1. Its parts stay raw JSON, so that their digests can be computed.
type historyFile struct {
	Schema    string           `json:"schemaVersion"`
	Selection jsontext.Value   `json:"selection"`
	Decisions []jsontext.Value `json:"decisions"`
}

type decision struct {
	Kind, State                string
	Assertion, PreviousHistory documentRef
	Reviewer                   struct{ Kind, ID string }
}

// loadCalibrations gives each assertion its review.
func (l *loader) loadCalibrations(all []query.CalibrationFiles) error {
	byName, reviewed := map[[2]string]*query.ExternalAssertion{}, map[*query.ExternalAssertion]bool{}
	for i := range l.Assertions {
		a := &l.Assertions[i]
		byName[[2]string{a.Session, a.ID}] = a
	}
	for _, c := range all {
		var (
			sample  sampleFile
			history historyFile
		)
		digest, err := l.readInput(c.Selection, "ebo.review-sample/v1", &sample)
		if err != nil {
			return err
		}
		if _, err := l.readInput(c.History, "ebo.review-history/v1", &history); err != nil {
			return err
		}
		decisions, err := history.currentDecisions(&sample, digest)
		if err != nil {
			return fmt.Errorf("%s: %w", l.path(c.History), err)
		}
		for _, drawn := range sample.Candidates {
			review := decisions[drawn.Assertion].Review()
			session := drawn.Context.RunID + "/" + drawn.Context.AttemptID
			a := byName[[2]string{session, drawn.Assertion.ID}]
			switch {
			case a == nil:
			case a.Digest != drawn.Assertion.Digest:
				return fmt.Errorf("%s: the assertion %q has changed since it was drawn; review it again", l.path(c.Selection), a.ID)
			case reviewed[a] && a.Review != review:
				return fmt.Errorf("%s: the assertion %q is %s here, and %s in another calibration; leave one out", l.path(c.History), a.ID, review, a.Review)
			default:
				a.Review = review
				reviewed[a] = true
			}
		}
	}
	return nil
}

// currentDecisions returns the decisions that count for each assertion of a sample. The digest is the sample's.
func (h historyFile) currentDecisions(sample *sampleFile, digest string) (map[documentRef]contracts.Standing, error) {
	var selection documentRef
	if decode(h.Selection, &selection) != nil || selection.Digest != digest {
		return nil, errors.New("it is the history of another selection, or that has been edited")
	}
	all := map[documentRef]contracts.Standing{}
	for _, drawn := range sample.Candidates {
		all[drawn.Assertion] = nil
	}
	for i, text := range h.Decisions {
		var d decision
		if decode(text, &d) != nil || d.Reviewer.Kind != "human" || !slices.Contains(append(contracts.Decisions(), contracts.ReviewDisputed), d.State) {
			return nil, fmt.Errorf("decision %d is not a person's decision", i+1)
		}
		before, drawn := all[d.Assertion]
		if !drawn {
			return nil, fmt.Errorf("decision %d is about an assertion that the selection does not have", i+1)
		}
		// The last decision has the digest of all the earlier ones, so checking it checks them all.
		if i == len(h.Decisions)-1 && d.PreviousHistory.Digest != h.digestBefore(i) {
			return nil, errors.New("its decisions have been edited: the last does not follow from those before it")
		}
		// To the observatory, any later decision undoes an adjudication.
		before = slices.DeleteFunc(before, func(other contracts.Decision) bool { return other.Adjudication })
		all[d.Assertion] = before.With(contracts.Decision{Reviewer: d.Reviewer.ID, Decision: d.State, Adjudication: d.Kind == "adjudication"})
	}
	return all, nil
}

// digestBefore returns the digest that the history had before a decision, or "" before the first.
func (h historyFile) digestBefore(i int) string {
	if i == 0 {
		return ""
	}
	h.Decisions = h.Decisions[:i]
	digest, _ := canonicalDigest(h) // it was read as JSON
	return digest
}

// decode reads the observatory's JSON, whose names differ from the Go fields' only in case.
func decode(data []byte, into any) error {
	return json.Unmarshal(data, into, json.MatchCaseInsensitiveNames(true))
}
