package verification

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/config"
)

const (
	maxChecks   = 200
	maxOutcomes = 200
	maxID       = 200
	// maxDurationMs is a week.
	maxDurationMs = 7 * 24 * 3600 * 1000
)

var (
	surfaces = []string{"logic", "endpoint", "database", "cli", "mcp", CategoryUI, "docs"}
	// surfacesWithoutMocks are the surfaces whose checks must run the real thing.
	surfacesWithoutMocks = []string{"endpoint", "database", "cli", "mcp", CategoryUI}
	categories           = slices.Concat([]string{"build", "test", "lint"}, surfaces, []string{"custom"})
)

func (c *Contract) validate(f config.Faults) {
	if c.SchemaVersion != 1 {
		f.Add("schemaVersion", "must be 1")
	}
	validateNotEmpty(f, "project", c.Project)
	validateNotEmpty(f, "contract.intent", c.Task.Intent)
	if !filepath.IsLocal(c.StateDir) || filepath.Clean(c.StateDir) == "." {
		f.Add("stateDir", "must be a folder below the root")
	}
	if len(c.Checks) == 0 || len(c.Checks) > maxChecks {
		f.Add("checks", "must list 1 to %d checks", maxChecks)
		return
	}
	if len(c.Task.Outcomes) == 0 || len(c.Task.Outcomes) > maxOutcomes {
		f.Add("contract.outcomes", "must list 1 to %d outcomes", maxOutcomes)
		return
	}
	c.validateOutcomes(f)
	c.validateChecks(f)
	c.validateSurfaces(f)
	if c.Tracking.Required {
		validateNotEmpty(f, "tracking.target", c.Tracking.Target)
	} else if f.Given("tracking") && c.Tracking.Reason == "" {
		f.Add("tracking.reason", "must say why no tracking is required")
	}
	validateDuration(f, "budget.maxDurationMs", c.Budget.MaxDurationMs)
	if b := c.Benchmark; b != nil {
		validateNotEmpty(f, "benchmark.suiteId", b.SuiteID)
		validateNotEmpty(f, "benchmark.taskId", b.TaskID)
		if b.Mode != "harness" {
			f.Add("benchmark.mode", "must be harness")
		}
	}
}

func validateNotEmpty(f config.Faults, field, value string) {
	if strings.TrimSpace(value) == "" {
		f.Add(field, "is required")
	}
}

func validateDuration(f config.Faults, field string, ms *int64) {
	if ms != nil && (*ms < 1 || *ms > maxDurationMs) {
		f.Add(field, "must be from 1 ms to a week")
	}
}

func validateID(f config.Faults, id string, seen map[string]bool) {
	validateNotEmpty(f, "id", id)
	switch {
	case seen[id]:
		f.Add("id", "%q is used twice", id)
	case len(id) > maxID:
		f.Add("id", "is longer than the limit of %d bytes", maxID)
	}
	seen[id] = true
}

func (c *Contract) validateOutcomes(f config.Faults) {
	seen := map[string]bool{}
	for i, o := range c.Task.Outcomes {
		in := f.In("contract.outcomes[%d]", i)
		validateID(in, o.ID, seen)
		validateNotEmpty(in, "statement", o.Statement)
		if len(o.Checks) == 0 {
			in.Add("checks", "the outcome %q has no check, so nothing could show it", o.ID)
		}
		for j, id := range o.Checks {
			if c.checkNamed(id) == nil {
				in.In("checks[%d]", j).Add("", "there is no check %q", id)
			}
		}
	}
}

func (c *Contract) validateChecks(f config.Faults) {
	seen := map[string]bool{}
	for i, check := range c.Checks {
		in := f.In("checks[%d]", i)
		validateID(in, check.ID, seen)
		validateNotEmpty(in, "command", check.Command)
		validateDuration(in, "timeoutMs", check.TimeoutMs)
		if !slices.Contains(categories, check.Category) {
			in.Add("category", "must be one of %s", strings.Join(categories, ", "))
		}
		if check.Evidence != "structured" {
			in.Add("evidence", "must be structured")
		}
		if slices.Contains(surfacesWithoutMocks, check.Category) && check.Execution != "real" {
			in.Add("execution", "must be real, as a check of the %s surface has to run the thing itself", check.Category)
		}
		if check.Category == CategoryUI && (!slices.Contains(check.Capabilities, RealBrowser) || !slices.Contains(check.Capabilities, Screenshot)) {
			in.Add("capabilities", "a UI check needs both %s and %s", RealBrowser, Screenshot)
		}
		if !check.Optional() && len(c.OutcomesOf(check.ID)) == 0 {
			in.Add("", "no outcome names the check %q; add it to one, or set required to false", check.ID)
		}
	}
}

func (c *Contract) validateSurfaces(f config.Faults) {
	for _, name := range slices.Sorted(maps.Keys(c.Surfaces)) {
		s, field := c.Surfaces[name], "surfaces."+name
		covers := func(check Check) bool { return check.Category == name && !check.Optional() }
		switch {
		case s.Required == nil:
			f.Add(field, "must say whether it is required")
		case !*s.Required && s.Reason == "":
			f.Add(field, "needs a reason why it is not required")
		case *s.Required && !slices.Contains(surfaces, name):
			f.Add(field, "is no surface; they are %s", strings.Join(surfaces, ", "))
		case *s.Required && !slices.ContainsFunc(c.Checks, covers):
			f.Add(field, "is required, but no required check has the category %s", name)
		}
	}
}
