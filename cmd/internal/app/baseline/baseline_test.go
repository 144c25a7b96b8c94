package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
)

// runs makes a completed trial of the task t from each line of KEY=VALUE words. A line that names
// an earlier trial is a retry, and replaces that trial's results.
func runs(prefix string, lines ...string) (samples []*query.BaselineSample) {
	for i, line := range lines {
		s := &query.BaselineSample{
			Task: "t", Trial: strconv.Itoa(i), Attempts: []string{prefix + strconv.Itoa(i)}, Completed: new(true),
			Measures: map[string]float64{}, LowerBounds: map[string]float64{},
		}
		for _, name := range []string{"duration_seconds", "tool_failures", "output_tokens", "test-tampering"} {
			s.Measures[name] = 0
		}
		s.SetEvidence(nil)
		for word := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(word, "=")
			set(s, key, value)
		}
		if earlier := slices.IndexFunc(samples, func(other *query.BaselineSample) bool { return other.Trial == s.Trial }); earlier >= 0 {
			s.Attempts = append(samples[earlier].Attempts, s.Attempts...)
			samples[earlier] = s
			continue
		}
		samples = append(samples, s)
	}
	return samples
}

func set(s *query.BaselineSample, key, value string) {
	switch key {
	case "trial":
		s.Trial = value
	case "task_revision":
		s.TaskRevision = value
	case "condition", "model":
		s.Setup = key + "=" + value
	case "state":
		s.Completed = new(value == "completed")
	case "verified":
		s.SetEvidence([]query.Criterion{{ID: "verified", Passed: value == "true"}})
	default:
		delete(s.Measures, key)
		digits, isBound := strings.CutPrefix(value, ">=")
		number, err := strconv.ParseFloat(digits, 64)
		if isBound {
			s.LowerBounds[key] = number
		} else if err == nil {
			s.Measures[key] = number
		}
	}
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("want an error with %q, got %v", part, err)
	}
}

func TestChecks(t *testing.T) {
	const ok = "verified=true duration_seconds=10"
	recorded := &Baseline{Samples: runs("A", ok, ok, "verified=true duration_seconds=12")}
	for name, c := range map[string]struct {
		limits  string
		current []string
		want    Status
		reason  string
	}{
		"an outlier moves no median":  {"duration_seconds: {maxRisePercent: 20}", []string{ok, ok, "duration_seconds=900"}, Pass, ""},
		"just at the limit":           {"duration_seconds: {maxRisePercent: 20}", []string{ok, "duration_seconds=12", "duration_seconds=12"}, Pass, ""},
		"slower":                      {"duration_seconds: {maxRisePercent: 20}", []string{ok, "duration_seconds=13", "duration_seconds=13"}, Regression, "rose"},
		"slower within the noise":     {"duration_seconds: {maxRisePercent: 20, maxRise: 5}", []string{ok, "duration_seconds=13", "duration_seconds=13"}, Pass, ""},
		"up from zero":                {"tool_failures: {maxRisePercent: 50}", []string{ok, "tool_failures=1", "tool_failures=1"}, Regression, "rose"},
		"giving up is not quick":      {"duration_seconds: {maxRise: 1}", []string{ok, "state=failed", "state=failed"}, Insufficient, "the current runs 1"},
		"unknown is not cheap":        {"output_tokens: {maxRise: 1}", []string{ok, ok, "output_tokens=null"}, Insufficient, "the current runs 2"},
		"retries are no replicas":     {"acceptance: {maxDrop: 0}", []string{ok, ok + " trial=0", ok + " trial=0"}, Insufficient, "the current runs 1"},
		"replicas are no retries":     {"retries: {maxRise: 0}", []string{ok, ok, ok, ok}, Pass, ""},
		"a retry":                     {"retries: {maxRise: 0}", []string{ok, ok, ok, ok + " trial=0"}, Regression, "rose"},
		"the retry speaks for a run":  {"acceptance: {maxDrop: 0.3}", []string{ok, ok, ok, "verified=false trial=0"}, Regression, "fell"},
		"accepted but not completed":  {"acceptance: {maxDrop: 0}", []string{ok, ok, ok + " state=stopped"}, Pass, ""},
		"not completed":               {"completion: {maxDrop: 0}", []string{ok, ok, ok + " state=stopped"}, Regression, "fell"},
		"completed but not verified":  {"acceptance: {maxDrop: 0}", []string{ok, ok, ""}, Insufficient, "with a verdict"},
		"a finding is a rate":         {"test-tampering: {maxRise: 0.2}", []string{ok, ok, "test-tampering=1"}, Regression, "rose"},
		"nothing ran":                 {"acceptance: {maxDrop: 0}", nil, Insufficient, "no new run"},
		"the task has changed":        {"acceptance: {maxDrop: 0}", []string{"task_revision=2"}, NotComparable, "revision"},
		"two conditions are no group": {"acceptance: {maxDrop: 0}", []string{ok, ok, ok, "condition=b"}, NotComparable, "different setups"},
	} {
		thresholds, err := LoadThresholds(file(t, "limits:\n  "+c.limits))
		if err != nil {
			t.Fatal(err)
		}
		samples := runs("B", c.current...)
		r := recorded.Check(samples, thresholds)
		if r.Status != c.want || r.Succeeded != (c.want == Pass) || !strings.Contains(r.Checks[0].Reason, c.reason) {
			t.Errorf("%s: %s, because %q", name, r.Status, r.Checks[0].Reason)
		}
		thresholds.AllowUndecided = true
		if recorded.Check(samples, thresholds).Succeeded != (c.want != Regression) {
			t.Errorf("%s: allowing what is undecided gives the wrong answer", name)
		}
		if r := recorded.Check(recorded.Samples, thresholds); r.Status != Insufficient {
			t.Errorf("%s: the baseline against itself is %s", name, r.Status)
		}
	}
}

func TestRecordRefusesWhatDoesNotBelong(t *testing.T) {
	b := &Baseline{Schema: Schema}
	if err := b.Record(runs("A", "verified=true", "verified=false")); err != nil {
		t.Fatal(err)
	}
	wantError(t, b.Record(append(runs("B", ""), runs("A", "", "trial=0")...)), "in the baseline already")
	wantError(t, b.Record(runs("B", "task_revision=2")), "different revisions")
	wantError(t, b.Record(runs("B", "model=other")), "different setups")
	wantError(t, b.Record(nil), "has a task")
	if err := b.Record(runs("B", "")); err != nil || len(b.Samples) != 3 {
		t.Fatalf("it has %d samples: %v", len(b.Samples), err)
	}
	data, _ := b.Bytes()
	read, err := Load(file(t, "\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")), false)
	if again, _ := read.Bytes(); err != nil || string(again) != string(data) {
		t.Errorf("read back, it is %s: %v", again, err)
	}
	for _, edit := range [][3]string{{`"passed": false`, `"passed": true`, "has changed"}, {`"accepted": false`, `"accepted": true`, "has changed"}, {`"A1"`, `"A0"`, "repeats"}, {"/v1", "/v9", "not a baseline"}} {
		_, err := Load(file(t, strings.Replace(string(data), edit[0], edit[1], 1)), false)
		wantError(t, err, edit[2])
	}
}

func TestEvidence(t *testing.T) {
	samples := runs("A", "verified=true", "verified=true")
	before := samples[1].EvidenceDigest
	if err := AddEvidence(samples, file(t, "evidence:\n- {task: t, trial: 1, criterion: review, status: Failed, source: pull request 7}")); err != nil {
		t.Fatal(err)
	}
	if s := samples[1]; *s.Accepted || !*samples[0].Accepted || s.EvidenceDigest == before || !strings.HasPrefix(s.Evidence[0].Source, "pull request 7 in file sha256:") {
		t.Errorf("the reviewed sample is %+v", s)
	}
	for text, want := range map[string]string{
		"{task: t, criterion: verified, status: passed}": ":2: evidence[0].criterion: the attempt A0 has a result",
		"{task: u, criterion: c, status: passed}":        "none of the runs",
		"{attempt: a, criterion: c, status: passed}":     "ambiguous",
		"{task: t, criterion: c, status: fine}":          "passed or failed",
	} {
		wantError(t, AddEvidence(runs("A", "verified=true", ""), file(t, "evidence:\n- "+text)), want)
	}
	uneven := runs("A", "verified=true", "verified=true")
	_ = AddEvidence(uneven, file(t, "evidence: [{attempt: A0, criterion: review, status: passed}]"))
	wantError(t, (&Baseline{}).Record(uneven), "A1 is accepted without evidence for each")
	limits := &Thresholds{MinSamples: 1, Limits: map[string]Limit{acceptance: {MaxDrop: new(0.0)}}}
	if r := (&Baseline{Samples: uneven[:1]}).Check(runs("B", "verified=true"), limits); r.Status != NotComparable {
		t.Errorf("with a criterion less, it is %s", r.Status)
	}
}

func TestThresholdsThatCouldNeverFailAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"minSamples: 3":                                  "limits: is required",
		"limits: {acceptance: {}}":                       "needs one of",
		"limits: {acceptance: {maxDrop: 10}}":            "could never fail",
		"limits: {acceptance: {maxDorp: 0}}":             "did you mean maxDrop",
		"limits: {duration: {maxRise: 1}}":               "is no metric",
		"limits: {turns: {maxRise: -1}}":                 "not below zero",
		"minSamples: 0\nlimits: {retries: {maxRise: 0}}": "at least 1",
	} {
		_, err := LoadThresholds(file(t, text))
		wantError(t, err, want)
	}
}
