package aggregate

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/query"
)

// The schemas of a comparison request. Only the second names a measure and manifests.
const (
	comparisonRequestV1 = "ebo.comparison-request/v1"
	comparisonRequestV2 = "ebo.comparison-request/v2"
)

type comparisonRequest struct {
	Schema  string    `json:"schemaVersion"`
	Measure string    `json:"measure"`
	Left    candidate `json:"left"`
	Right   candidate `json:"right"`
	Policy  Policy    `json:"policy"`
}

// Policy says how the candidates of a comparison request may differ, and what they must show.
type Policy struct {
	Declared []string `json:"declaredDifferences"`
	Required []string `json:"requiredCapabilities"`
}

type digestRef struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

type component struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	Digest  string `json:"configurationDigest"`
}

type candidate struct {
	ID       string    `json:"id"`
	Manifest string    `json:"manifestDigest"`
	Adapter  string    `json:"adapterVersion"`
	Task     digestRef `json:"task"`
	Fixture  digestRef `json:"fixture"`
	Model    component `json:"model"`
	Harness  component `json:"harness"`
	Mode     string    `json:"assessmentMode"`
	Capture  string    `json:"captureProfileDigest"`
	Budget   string    `json:"budgetDigest"`
	Tools    string    `json:"toolPolicyDigest"`
	// Profile has more fields than ebo reads.
	Profile map[string]any `json:"capabilityProfile"`
}

// support returns what the candidate's profile says of a capability, such as family:tool.
func (c *candidate) support(capability string) contracts.Support {
	kind, name, _ := strings.Cut(capability, ":")
	all, _ := c.Profile[map[string]string{"family": "families", "evidence": "evidence"}[kind]].(map[string]any)
	one, _ := all[name].(map[string]any)
	status, _ := one["status"].(string)
	return contracts.Support(status)
}

// ComparisonReport is the answer to a comparison request.
type ComparisonReport struct {
	Schema string `json:"schemaVersion"`
	// Request, Measure and Policy are set only for a request of the second version.
	Request    string                `json:"requestDigest,omitzero"`
	Measure    string                `json:"measure,omitzero"`
	Policy     *Policy               `json:"policy,omitzero"`
	Status     contracts.Eligibility `json:"status"`
	Candidates [2]string             `json:"candidates"`
	Reasons    []contracts.Objection `json:"reasons"`

	manifests [2]string
}

// SchemaOf returns the schemaVersion of a file.
func SchemaOf(path string) (string, error) {
	var fields map[string]any
	err := config.Load(os.Open, path, &fields, nil)
	schema, _ := fields["schemaVersion"].(string)
	return schema, err
}

// CheckComparison answers the comparison request in a file, using only what the request declares. It does not read the log.
func CheckComparison(path string) (*ComparisonReport, error) {
	var (
		r        comparisonRequest
		document any
	)
	if err := config.Load(os.Open, path, &r, r.validate); err != nil {
		return nil, err
	}
	reasons := r.objections()
	report := &ComparisonReport{
		Schema: strings.Replace(r.Schema, "request", "report", 1), Candidates: [2]string{r.Left.ID, r.Right.ID},
		Status: contracts.EligibilityOf(reasons), Reasons: reasons,
	}
	if r.Schema == comparisonRequestV1 {
		return report, nil
	}
	if err := config.Load(os.Open, path, &document, nil); err != nil {
		return nil, err
	}
	digest, err := canonicalDigest(document)
	report.Request = digest
	report.Measure = r.Measure
	report.Policy = &r.Policy
	report.manifests = [2]string{r.Left.Manifest, r.Right.Manifest}
	return report, err
}

func (r *comparisonRequest) validate(f config.Faults) {
	if r.Schema != comparisonRequestV1 && r.Schema != comparisonRequestV2 {
		f.Add("schemaVersion", "must be %s, %s or %s", comparisonRequestV1, comparisonRequestV2, query.AggregateRequestSchema)
	}
	if r.Schema == comparisonRequestV2 && r.Measure == "" {
		f.Add("measure", "is required")
	}
	for i, c := range []*candidate{&r.Left, &r.Right} {
		in := f.In("%s", []string{"left", "right"}[i])
		// These are required, because two candidates that both left a value out would seem to agree in it.
		required := [][2]string{
			{"id", c.ID}, {"task.id", c.Task.ID}, {"task.digest", c.Task.Digest}, {"fixture.id", c.Fixture.ID}, {"fixture.digest", c.Fixture.Digest},
			{"model.id", c.Model.ID}, {"model.configurationDigest", c.Model.Digest}, {"harness.id", c.Harness.ID}, {"harness.version", c.Harness.Version},
			{"harness.configurationDigest", c.Harness.Digest}, {"assessmentMode", c.Mode}, {"captureProfileDigest", c.Capture},
			{"budgetDigest", c.Budget}, {"toolPolicyDigest", c.Tools},
		}
		if r.Schema == comparisonRequestV2 {
			required = append(required, [2]string{"manifestDigest", c.Manifest})
		}
		for _, field := range required {
			if field[1] == "" {
				in.Add(field[0], "is required")
			}
		}
		if harness, named := c.Profile["harness"]; named && harness != any(c.Harness.ID) {
			in.Add("capabilityProfile.harness", "is not the candidate's harness")
		}
		for _, capability := range r.Policy.Required {
			if !slices.Contains([]contracts.Support{contracts.Available, contracts.Partial, contracts.Unsupported}, c.support(capability)) {
				in.Add("capabilityProfile", "gives no status for the required capability %q", capability)
			}
		}
	}
	for i, declared := range r.Policy.Declared {
		if declared != "model" && declared != "harness" {
			f.In("policy.declaredDifferences[%d]", i).Add("", "must be model or harness")
		}
	}
}

const configurationMismatch = "material-configuration-mismatch"

// candidateRules says what the two candidates of a comparison request must share.
var candidateRules = []contracts.PairRule[*candidate]{
	mustShare("task", "task-mismatch", func(c *candidate) any { return c.Task }),
	mustShare("fixture", "fixture-mismatch", func(c *candidate) any { return c.Fixture }),
	mustShare("assessment mode", configurationMismatch, func(c *candidate) any { return c.Mode }),
	mustShare("capture profile", configurationMismatch, func(c *candidate) any { return c.Capture }),
	mustShare("budget", configurationMismatch, func(c *candidate) any { return c.Budget }),
	mustShare("tool policy", configurationMismatch, func(c *candidate) any { return c.Tools }),
	mustShare("model", "undeclared-model-difference", func(c *candidate) any { return c.Model }),
	mustShare("harness", "undeclared-harness-difference", func(c *candidate) any { return c.Harness }),
}

// mustShare returns the rule that a difference is fatal unless it was declared. No value is unknown, as validation requires them all.
func mustShare(dimension, code string, value func(*candidate) any) contracts.PairRule[*candidate] {
	detail := "the sides differ in " + dimension
	return contracts.PairRule[*candidate]{
		Value:      func(c *candidate) string { return fmt.Sprintf("%q", value(c)) },
		Keys:       []string{dimension},
		Declared:   contracts.Caveat("declared-"+dimension+"-difference", dimension, detail+", as was declared"),
		Undeclared: contracts.FatalObjection(code, dimension, detail),
	}
}

// objections returns the fatal objections, and then the caveats.
func (r *comparisonRequest) objections() []contracts.Objection {
	all := contracts.PairObjections(candidateRules, &r.Left, &r.Right, r.Policy.Declared)
	for _, capability := range r.Policy.Required {
		for _, c := range []*candidate{&r.Left, &r.Right} {
			if support := c.support(capability); support != contracts.Available {
				detail := fmt.Sprintf("%s is %s in %s", capability, support, c.Harness.ID)
				all = append(all, contracts.CapabilityObjection(capability, support, detail))
			}
		}
	}
	var fatal, caveats []contracts.Objection
	for _, o := range all {
		if o.Fatal {
			fatal = append(fatal, o)
		} else {
			caveats = append(caveats, o)
		}
	}
	return append(fatal, caveats...)
}
