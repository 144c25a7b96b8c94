package aggregate

import (
	"fmt"
	"os"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/query"
)

// loadPairReports answers each of a comparison's requests again, so that an edited report cannot make a pair eligible.
func (l *loader) loadPairReports(c query.RequestedComparison) (all []query.PairReport, err error) {
	for _, pair := range c.Pairs {
		request, err := l.addInput(pair.Request)
		if err != nil {
			return nil, err
		}
		stored, err := l.addInput(pair.Report)
		if err != nil {
			return nil, err
		}
		report, err := CheckComparison(request)
		if err != nil {
			return nil, err
		}
		if report.Policy == nil {
			return nil, fmt.Errorf("%s: the first version of a comparison request names no measure, so it gates nothing; use %s", request, comparisonRequestV2)
		}
		if same, err := report.matchesFile(stored); err != nil {
			return nil, err
		} else if !same {
			return nil, fmt.Errorf("%s is stale or edited: its request no longer gives it; write it again with 'ebo comparison check %s --json'", stored, request)
		}
		all = append(all, report.forComparison(c))
	}
	return all, nil
}

// matchesFile reports whether a file holds this report. The wording of the reasons may differ.
func (r *ComparisonReport) matchesFile(path string) (bool, error) {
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

// forComparison returns what the report means for a comparison, whose measure may not be the one that the report is about.
func (r *ComparisonReport) forComparison(c query.RequestedComparison) query.PairReport {
	pair := query.PairReport{Runs: r.Candidates, Manifests: r.manifests, Status: r.Status, Reasons: r.Reasons}
	refuse := func(detail string) {
		pair.Status = contracts.Ineligible
		pair.Reasons = []contracts.Objection{contracts.FatalObjection("measure-not-gated", c.Measure, detail)}
	}
	needed := c.RequiredCapability()
	if r.Measure != c.Measure {
		refuse("the pair's gate is for another measure")
	} else if needed != "" && !slices.Contains(r.Policy.Required, needed) {
		refuse("the pair's gate does not require " + needed)
	}
	return pair
}
