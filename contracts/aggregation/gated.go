package aggregation

import (
	"fmt"
	"os"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
)

// gates answers each of a comparison's gates again, so that no edited report lets a pair through.
func (l *loader) gates(c Comparison) (all []Gated, err error) {
	for _, gate := range c.Gates {
		request, err := l.use(gate.Request)
		if err != nil {
			return nil, err
		}
		stored, err := l.use(gate.Report)
		if err != nil {
			return nil, err
		}
		report, err := Check(request)
		if err != nil {
			return nil, err
		}
		if report.Policy == nil {
			return nil, fmt.Errorf("%s: the first version of a comparison request names no measure, so it gates nothing; use %s", request, gateV2)
		}
		if same, err := report.isIn(stored); err != nil {
			return nil, err
		} else if !same {
			return nil, fmt.Errorf("%s is stale or edited: its request no longer gives it; write it again with 'ebo comparison check %s --json'", stored, request)
		}
		all = append(all, report.forMeasure(c.Measure))
	}
	return all, nil
}

// isIn reports whether a file holds this report, in whatever words.
func (r *Report) isIn(path string) (bool, error) {
	var stored map[string]any
	if err := config.Load(os.Open, path, &stored, nil); err != nil {
		return false, err
	}
	var codes, storedCodes []string
	for _, o := range r.Reasons {
		codes = append(codes, o.Code)
	}
	reasons, _ := stored["reasons"].([]any)
	for _, reason := range reasons {
		fields, _ := reason.(map[string]any)
		storedCodes = append(storedCodes, fmt.Sprint(fields["code"]))
	}
	slices.Sort(codes)
	slices.Sort(storedCodes)
	return stored["requestDigest"] == any(r.Request) && stored["status"] == any(string(r.Status)) && slices.Equal(codes, storedCodes), nil
}

// forMeasure returns what the report says of a comparison in a measure, which may not be the one it was asked about.
func (r *Report) forMeasure(measure string) Gated {
	g := Gated{Runs: r.Candidates, Manifests: r.manifests, Status: r.Status, Reasons: r.Reasons}
	refuse := func(detail string) {
		g.Status, g.Reasons = contracts.Ineligible, []contracts.Objection{{Code: "measure-not-gated", Dimension: measure, Detail: detail}}
	}
	if needed := extractors[measure].capability; r.Measure != measure {
		refuse("the pair's gate is for another measure")
	} else if needed != "" && !slices.Contains(r.Policy.Required, needed) {
		refuse("the pair's gate does not require " + needed)
	}
	return g
}
