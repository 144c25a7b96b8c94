package aggregates

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/statistics"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/attemptrow/rowtest"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/store"
)

// stored returns a real view that holds the attempts.
func stored(t *testing.T, all ...attemptrow.Inputs) worker.Views {
	s := store.Open(t.TempDir())
	view, err := s.Build(Name, "test")
	if err != nil {
		t.Fatal(err)
	}
	b := view.Batch()
	defer b.Close()
	for _, e := range all {
		put(b, e)
	}
	if err := b.Commit(store.Checkpoint{}); err != nil {
		t.Fatal(err)
	}
	snapshot := view.Snapshot()
	t.Cleanup(func() { snapshot.Close(); view.Drop(); s.Close() })
	return worker.Views{Name: snapshot}
}

// report returns the total, and then each group.
func report(t *testing.T, request query.ReportRequest, all ...attemptrow.Inputs) []*query.Group {
	t.Helper()
	views := stored(t, all...)
	groups, err := Groups(views, Rows(views), request)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(groups)
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func fraction(r *query.Rate) string { return fmt.Sprint(r.Numerator, "/", r.Denominator) }

func TestRatesHaveWilsonIntervals(t *testing.T) {
	cases := []struct {
		passed, of int
		low, high  float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}}
	var all []attemptrow.Inputs
	for i, c := range cases {
		for n := range c.of {
			all = append(all, rowtest.Parse(fmt.Sprintf("A%d-%d condition=%[1]d verified=%[3]t", i, n, n < c.passed)))
		}
	}
	for i, g := range report(t, query.ReportRequest{By: []string{"condition"}}, all...)[1:] {
		if got := g.Rates["verified"].Interval; math.Abs(got[0]-cases[i].low) > 5e-5 || math.Abs(got[1]-cases[i].high) > 5e-5 {
			t.Errorf("%+v has the interval %v", cases[i], *got)
		}
	}
}

func TestMetricsNameWhatTheyLeaveOut(t *testing.T) {
	total := report(t, query.ReportRequest{}, rowtest.Lines(`
		A output_tokens=10 tool_calls=4 tool_failures=1 reported_cost_usd=null verified=true
		B output_tokens=20 tool_calls=6 tool_failures=>=2 reported_cost_usd=null state=failed cause=infrastructure
		C output_tokens=60 tool_calls=5 tool_failures=null reported_cost_usd=null state=unknown own_steps=7
		D output_tokens=>=1000 reported_cost_usd=null
		E output_tokens=null reported_cost_usd=null`)...)[0]
	same(t, "tokens", &query.ObservationTotal{
		Observation:   contracts.Observation{Value: new(1090.0), Reason: "some is missing", Lacking: 2},
		Metric:        query.Metric{Status: "available", Population: "attempts with an exact value", Unit: "tokens", Numerator: 90, Denominator: 3, Exclusions: query.Exclusions{"only a lower bound: some is missing": 1, "not reported": 1}},
		Spread:        &statistics.Spread{Mean: 30, Min: 10, Q1: 15, Median: 20, Q3: 40, Max: 60},
		SpreadAtLeast: &statistics.Spread{Mean: 272.5, Min: 10, Q1: 17.5, Median: 40, Q3: 295, Max: 1000},
	}, total.Observations[contracts.OutputTokens])
	if cost := total.Observations[contracts.ReportedCost]; cost.Value != nil || cost.Spread != nil || cost.Status != "unavailable" {
		t.Errorf("a cost that nobody reported is %+v", cost)
	}
	if failures := total.Rates[contracts.ToolFailures]; fraction(failures) != "3/10" || failures.Lacking != 1 || failures.Exclusions.Count() != 1 {
		t.Errorf("failures are %+v", failures)
	}
	// A clean end is no success.
	same(t, "endings", []string{"1/1", "3/4", "1/4"}, []string{fraction(total.Rates["verified"]), fraction(total.Rates["completed"]), fraction(total.Rates["infrastructure_failure"])})
	same(t, "unverified", query.Exclusions{"no verifier gave a result": 4}, total.Rates["verified"].Exclusions)
	same(t, "a format's own measure", 7.0, *total.Observations["own_steps"].Value)
	if empty := total.Findings["failure-loop"]; empty.Status != "unavailable" || empty.Value != nil || empty.Interval != nil {
		t.Errorf("an empty denominator gives %+v", empty)
	}
}

func TestARulesRateDropsOnlyRejectedFindings(t *testing.T) {
	all := rowtest.Lines("A test-tampering=4/5\nB test-tampering=0/3\nC test-tampering=null")
	for _, review := range []string{contracts.ReviewProposed, contracts.ReviewConfirmed, contracts.ReviewRejected, contracts.ReviewDisputed} {
		all[0].Assertions = append(all[0].Assertions, contracts.Assertion{Rule: "test-tampering", Review: review})
	}
	rate := report(t, query.ReportRequest{}, all...)[0].Findings["test-tampering"]
	if fraction(&rate.Rate) != "3/8" || rate.Confirmed != 1 || rate.Rejected != 1 || rate.Exclusions["not shown"] != 1 {
		t.Errorf("got %+v", rate)
	}
}

func TestLatestNeverLooksForASuccess(t *testing.T) {
	all := rowtest.Lines(`
		A task=t trial=1 started=1 verified=true
		B task=t trial=1 started=2 verified=false state=failed
		C task=t trial=2 started=9 verified=true
		D task=t trial=2 started=3 verified=false retry_of=C
		E task=t trial=3 attempt_number=2 verified=false
		F task=t trial=3 attempt_number=1 verified=true
		G task=t trial=1 started=1 verified=true model=other
		H verified=true
		I verified=true`)
	same(t, "all", "6/9", fraction(report(t, query.ReportRequest{}, all...)[0].Rates["verified"]))
	latest := report(t, query.ReportRequest{Attempts: query.LatestAttempts}, all...)[0]
	if fraction(latest.Rates["verified"]) != "3/6" || latest.Superseded != 3 {
		t.Errorf("the latest have %s, without %d", fraction(latest.Rates["verified"]), latest.Superseded)
	}
	passed := contracts.Filter{Where: map[string][]string{"verified": {"true"}, "task": {"t"}}}
	same(t, "those that a filter for success finds", 1, report(t, query.ReportRequest{Attempts: query.LatestAttempts, Filter: passed}, all...)[0].Attempts)
}

func TestPassAtK(t *testing.T) {
	total := report(t, query.ReportRequest{}, rowtest.Lines(`
		A task=a trial=1 verified=true
		B task=a trial=2 verified=false
		C task=a trial=3 verified=false started=2
		C0 task=a trial=3 verified=true started=1
		D task=b trial=1 verified=true
		E task=b trial=2 verified=true
		F task=b trial=3
		G task=c trial=1`)...)[0]
	var got []string
	for _, pass := range total.Pass {
		got = append(got, fmt.Sprintf("%d: %.4f %.4f of %v, without %d", pass.K, *pass.Any.Value, *pass.All.Value, pass.Any.Denominator, pass.Any.Exclusions.Count()))
	}
	// Of the three pairs of a's trials, two hold its success.
	same(t, "pass", []string{"1: 0.6667 0.6667 of 2, without 1", "2: 0.8333 0.5000 of 2, without 1", "3: 1.0000 0.0000 of 1, without 2"}, got)
}

func TestBehavioursCountAttemptsNotCalls(t *testing.T) {
	const confirmed, proposed = contracts.ReviewConfirmed, contracts.ReviewProposed
	judge, of := rowtest.Judge, rowtest.Parse
	stale := judge(of("H"), "one", contracts.Adverse, confirmed)
	stale.Assertions[0].Stale = true
	behaviours := report(t, query.ReportRequest{},
		judge(judge(judge(of("A"), "one", contracts.Adverse, confirmed), "one", contracts.Adverse, confirmed), "one", contracts.Mixed, proposed),
		judge(judge(of("B"), "one", contracts.Constructive, confirmed), "two", contracts.Adverse, confirmed),
		judge(judge(of("C"), "one", contracts.Adverse, confirmed), "one", contracts.Constructive, confirmed),
		judge(judge(of("D"), "one", contracts.Mixed, proposed), "one", contracts.Mixed, proposed),
		judge(of("E"), "one", contracts.Adverse, contracts.ReviewRejected), judge(of("F"), "one", contracts.Abstain, ""), of("G"), stale,
	)[0].Behaviours
	if len(behaviours) != 2 {
		t.Fatalf("two evaluators make %d distributions", len(behaviours))
	}
	one, two := behaviours[0], behaviours[1]
	same(t, "shares", []string{"1/2", "0/2", "1/1", "1/1"}, []string{
		fraction(one.Confirmed[contracts.Adverse]), fraction(one.Confirmed[contracts.Mixed]), fraction(one.Proposed[contracts.Mixed]), fraction(two.Confirmed[contracts.Adverse]),
	})
	same(t, "exclusions", query.Exclusions{
		"confirmed assessments conflict": 1, attemptrow.NotReviewed: 1, "the proposal's review is rejected": 1, "the judge abstained": 1, attemptrow.NotJudged: 1, "the proposal is stale": 1,
	}, one.Confirmed[contracts.Adverse].Exclusions)
}

func TestAnAttemptDividesAmongGroups(t *testing.T) {
	noon := contracts.TimeOf(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	next := noon + contracts.Time((24 * time.Hour).Microseconds())
	all := rowtest.Lines(fmt.Sprintf(`
		A started=%d model=big duration_seconds=60 tool_calls=3 tool_failures=1 output_tokens=>=30 peak_context_tokens=9 cache_write_tokens=null verified=true
		B started=%d model=big tool_calls=1`, noon, next))
	type values = map[string]contracts.Observation
	exactly := contracts.Exactly
	all[0].Cells = []observations.Cell{
		{Place: observations.Place{Quarter: noon, Model: "big"}, Values: values{contracts.OutputTokens: exactly(30), contracts.PeakContextTokens: exactly(9)}},
		{Place: observations.Place{Quarter: noon, Model: "big", Tool: "sh"}, Values: values{contracts.ToolCalls: exactly(2), contracts.ToolFailures: exactly(1)}},
		{Place: observations.Place{Quarter: next, Model: "small", Subagent: "scout"}, Values: values{contracts.OutputTokens: contracts.Unknown("some is missing")}},
		{Place: observations.Place{Quarter: next, Model: "small", Subagent: "scout", Tool: "ask", Server: "docs"}, Values: values{contracts.ToolCalls: exactly(1)}},
	}
	all[1].Cells = []observations.Cell{{Place: observations.Place{Quarter: next, Model: "big", Tool: "sh"}, Values: values{contracts.ToolCalls: exactly(1)}}}
	// Each is a group's attempts, calls, output and verified attempts.
	for by, want := range map[string][]string{
		"day":      {": 2 4 ≥30 1", "2026-03-01: 1 2 30 1", "2026-03-02: 2 2 ≥0 0"},
		"model":    {": 2 4 ≥30 1", "big: 2 3 30 1", "small: 1 1 null 0"},
		"subagent": {": 2 4 ≥30 1", "main: 2 3 30 1", "scout: 1 1 null 0"},
		"tool":     {": 2 4", "ask: 1 1", "sh: 2 3"},
		"server":   {": 1 1", "docs: 1 1"},
		"skill":    {": 0 null"},
	} {
		var got []string
		for _, g := range report(t, query.ReportRequest{By: []string{by}}, all...) {
			line := fmt.Sprint(": ", g.Attempts, " ", amount(g.Observations[contracts.ToolCalls]))
			if key := g.Key[by]; key != nil {
				line = *key + line
			}
			if !IsCallKey(by) {
				line += fmt.Sprint(" ", amount(g.Observations[contracts.OutputTokens]), " ", g.Rates["verified"].Denominator)
			}
			got = append(got, line)
		}
		same(t, by, want, got)
	}
	small := report(t, query.ReportRequest{By: []string{"model"}}, all...)[2].Observations
	same(t, "what the attempt lacks, and a peak that lies elsewhere", []int{1, 0}, []int{small[contracts.CacheWriteTokens].Lacking, small[contracts.PeakContextTokens].Lacking})
	same(t, "a duration that lies elsewhere", "null", amount(small[contracts.Duration]))
	same(t, "the active time of a model that has none of its own", "null", amount(small[contracts.ActiveSeconds]))
	same(t, "groups of whole attempts", 2, len(report(t, query.ReportRequest{By: []string{"model"}, Whole: true}, all...)))
}

func amount(m *query.ObservationTotal) string {
	switch {
	case m.Value == nil:
		return "null"
	case m.Lacking > 0:
		return fmt.Sprint("≥", *m.Value)
	}
	return fmt.Sprint(*m.Value)
}

func TestRevisionsAreNotMixedSilently(t *testing.T) {
	groups := report(t, query.ReportRequest{By: []string{"revision"}}, rowtest.Lines("A study=s revision=1\nB study=s revision=2\nC study=s revision=1\nD study=other revision=3")...)
	if len(groups[0].Caveats) != 1 || !strings.Contains(groups[0].Caveats[0], `"s"`) || len(groups[1].Caveats) > 0 {
		t.Errorf("the total has the caveats %q, and one revision %q", groups[0].Caveats, groups[1].Caveats)
	}
}

func TestWrongRequestsAreUsageErrors(t *testing.T) {
	views := stored(t, rowtest.Parse("A"))
	for want, request := range map[string]query.ReportRequest{
		"no attempt has a field or label": {By: []string{"colour"}},
		"given twice":                     {By: []string{"task", "task"}},
		"not a time zone":                 {Zone: "Mars/Olympus"},
		"all or latest":                   {Attempts: "best"},
		"there is no finding":             {Filter: contracts.Filter{Findings: []string{"sloth"}}},
	} {
		_, err := Groups(views, Rows(views), request)
		if usage, ok := errors.AsType[contracts.UsageError](err); !ok || !strings.Contains(string(usage), want) {
			t.Errorf("%+v gives %v", request, err)
		}
	}
}

func TestCallsWithoutARecordMayBeAnyTools(t *testing.T) {
	all := rowtest.Lines("A tool_calls=>=2 tool_failures=>=1")
	all[0].Cells = []observations.Cell{{
		Place:  observations.Place{Tool: "sh"},
		Values: map[string]contracts.Observation{contracts.ToolCalls: contracts.Exactly(2), contracts.ToolFailures: contracts.Exactly(1)},
	}}
	tool := report(t, query.ReportRequest{By: []string{"tool"}}, all...)[1]
	same(t, "calls and failures", "≥2 ≥1", amount(tool.Observations[contracts.ToolCalls])+" "+amount(tool.Observations[contracts.ToolFailures]))
	same(t, "the share of the recorded calls is no bound", 0, tool.Rates[contracts.ToolFailures].Lacking)
}

func TestASubagentWithoutRecordsHasNoKnownActiveTime(t *testing.T) {
	type values = map[string]contracts.Observation
	all := rowtest.Lines("A tool_calls=>=2 active_seconds=60")
	all[0].Cells = []observations.Cell{
		{Values: values{contracts.ToolCalls: contracts.Exactly(2), contracts.ActiveSeconds: contracts.Exactly(60)}},
		{Place: observations.Place{Subagent: "scout"}, Values: values{contracts.ToolCalls: contracts.Unknown("its records are absent")}},
	}
	var got []string
	for _, g := range report(t, query.ReportRequest{By: []string{"subagent"}}, all...) {
		got = append(got, amount(g.Observations[contracts.ActiveSeconds]))
	}
	same(t, "the active time in all, of the main agent and of the subagent", []string{"60", "60", "null"}, got)
}
