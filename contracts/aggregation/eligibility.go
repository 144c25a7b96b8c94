package aggregation

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
)

// The schemas of a comparison request. Only the second names a measure and manifests.
const (
	gateV1 = "ebo.comparison-request/v1"
	gateV2 = "ebo.comparison-request/v2"
)

type gateRequest struct {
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

type pinned struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

type configured struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	Digest  string `json:"configurationDigest"`
}

type candidate struct {
	ID       string     `json:"id"`
	Manifest string     `json:"manifestDigest"`
	Adapter  string     `json:"adapterVersion"`
	Task     pinned     `json:"task"`
	Fixture  pinned     `json:"fixture"`
	Model    configured `json:"model"`
	Harness  configured `json:"harness"`
	Mode     string     `json:"assessmentMode"`
	Capture  string     `json:"captureProfileDigest"`
	Budget   string     `json:"budgetDigest"`
	Tools    string     `json:"toolPolicyDigest"`
	// Profile has more fields than a gate reads.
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

// Report is the answer to a comparison request.
type Report struct {
	Schema string `json:"schemaVersion"`
	// Request, Measure and Policy are those of a request of the second version.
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

// Check answers the comparison request in a file, from what that declares. Attempts in the log are checked by the package comparison.
func Check(path string) (*Report, error) {
	var (
		r     gateRequest
		whole any
	)
	if err := config.Load(os.Open, path, &r, r.check); err != nil {
		return nil, err
	}
	report := &Report{Schema: strings.Replace(r.Schema, "request", "report", 1), Candidates: [2]string{r.Left.ID, r.Right.ID}, Reasons: r.objections()}
	if report.Status = contracts.EligibilityOf(report.Reasons); r.Schema == gateV1 {
		return report, nil
	}
	if err := config.Load(os.Open, path, &whole, nil); err != nil {
		return nil, err
	}
	digest, err := canonicalDigest(whole)
	report.Request, report.Measure, report.Policy, report.manifests = digest, r.Measure, &r.Policy, [2]string{r.Left.Manifest, r.Right.Manifest}
	return report, err
}

func (r *gateRequest) check(f config.Faults) {
	if r.Schema != gateV1 && r.Schema != gateV2 {
		f.Add("schemaVersion", "must be %s, %s or %s", gateV1, gateV2, RequestSchema)
	}
	if r.Schema == gateV2 && r.Measure == "" {
		f.Add("measure", "is required")
	}
	for i, c := range []*candidate{&r.Left, &r.Right} {
		in := f.In("%s", []string{"left", "right"}[i])
		// Two candidates that both left something out would agree in it.
		required := [][2]string{
			{"id", c.ID}, {"task.id", c.Task.ID}, {"task.digest", c.Task.Digest}, {"fixture.id", c.Fixture.ID}, {"fixture.digest", c.Fixture.Digest},
			{"model.id", c.Model.ID}, {"model.configurationDigest", c.Model.Digest}, {"harness.id", c.Harness.ID}, {"harness.version", c.Harness.Version},
			{"harness.configurationDigest", c.Harness.Digest}, {"assessmentMode", c.Mode}, {"captureProfileDigest", c.Capture},
			{"budgetDigest", c.Budget}, {"toolPolicyDigest", c.Tools},
		}
		if r.Schema == gateV2 {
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

// objections returns the fatal ones first.
func (r *gateRequest) objections() []contracts.Objection {
	var fatal, caveats []contracts.Objection
	add := func(isFatal bool, code, dimension, detail string) {
		if o := (contracts.Objection{Code: code, Dimension: dimension, Detail: detail, Fatal: isFatal}); isFatal {
			fatal = append(fatal, o)
		} else {
			caveats = append(caveats, o)
		}
	}
	const material = "material-configuration-mismatch"
	x, y := &r.Left, &r.Right
	for _, c := range []struct {
		same            bool
		dimension, code string
	}{
		{x.Task == y.Task, "task", "task-mismatch"}, {x.Fixture == y.Fixture, "fixture", "fixture-mismatch"},
		{x.Mode == y.Mode, "assessment mode", material}, {x.Capture == y.Capture, "capture profile", material},
		{x.Budget == y.Budget, "budget", material}, {x.Tools == y.Tools, "tool policy", material},
		{x.Model == y.Model, "model", "undeclared-model-difference"}, {x.Harness == y.Harness, "harness", "undeclared-harness-difference"},
	} {
		switch {
		case c.same:
		case slices.Contains(r.Policy.Declared, c.dimension):
			add(false, strings.TrimPrefix(c.code, "un"), c.dimension, "the sides differ in "+c.dimension+", as was declared")
		default:
			add(true, c.code, c.dimension, "the sides differ in "+c.dimension)
		}
	}
	for _, capability := range r.Policy.Required {
		for _, c := range []*candidate{x, y} {
			if support := c.support(capability); support != contracts.Available {
				add(support == contracts.Unsupported, "capability-"+string(support), capability, fmt.Sprintf("%s is %s in %s", capability, support, c.Harness.ID))
			}
		}
	}
	return append(fatal, caveats...)
}
