package comparison

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/attemptrow/rowtest"
)

// conditionsOn asks for the condition a against b.
func conditionsOn(measure string, matchBy ...string) query.CompareRequest {
	return query.CompareRequest{Left: map[string][]string{"condition": {"a"}}, Right: map[string][]string{"condition": {"b"}}, Measure: measure, MatchBy: matchBy}
}

// set reads attempts whose ids start with their condition, in capitals.
func set(lines string) attemptrow.Set {
	all := rowtest.Lines(lines)
	for _, e := range all {
		e.Row.Condition = new(strings.ToLower(e.Row.ID[:1]))
	}
	return rowtest.Set(all...)
}

func compare(t *testing.T, attempts attemptrow.Set, request query.CompareRequest) *query.Comparison {
	t.Helper()
	r, err := Of(attempts, request, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func reasons(r *query.Comparison) (all []string) {
	for _, e := range r.Excluded {
		all = append(all, e.Attempt+": "+e.Reason)
	}
	return all
}

const trials = `
	A1 task=x trial=1 tool_calls=2
	A2 task=x trial=2 tool_calls=4
	B1 task=x trial=1 tool_calls=9
	A3 task=y trial=1 tool_calls=5
	B2 task=y trial=1 tool_calls=3
	B3 task=y trial=2 tool_calls=null
	A4 task=z trial=1 tool_calls=1
	B4 task=z trial=1 tool_calls=1`

func TestTrialsAreAveragedUnlessTheyAreAKey(t *testing.T) {
	r := compare(t, set(trials), conditionsOn("tool_calls", "task"))
	same(t, "pairs", []query.Pair{
		{Key: []string{"x"}, Left: query.Candidate{Value: 3, Attempts: []string{"A1", "A2"}}, Right: query.Candidate{Value: 9, Attempts: []string{"B1"}}, Difference: 6},
		{Key: []string{"y"}, Left: query.Candidate{Value: 5, Attempts: []string{"A3"}}, Right: query.Candidate{Value: 3, Attempts: []string{"B2"}}, Difference: -2},
	}, r.Divergent)
	same(t, "by task", "structural:tool_calls 3 3 4.3333 1.3333 1 1", fmt.Sprintf("%s %d %v %.4f %.4f %d %d", r.Measure, r.Pairs, *r.Left.Mean, *r.Right.Mean, *r.Difference, r.Higher, r.Lower))
	same(t, "left out", []string{"B3: the measure is unavailable: not reported"}, reasons(r))

	r = compare(t, set(trials), conditionsOn("tool_calls", "task", "trial"))
	same(t, "by trial", "3 1.6667", fmt.Sprintf("%d %.4f", r.Pairs, *r.Difference))
	same(t, "left out", []string{"A2: its counterpart on the right side is missing", "B3: its counterpart on the left side is missing"}, reasons(r))
}

func TestWhatMakesNoPairIsNamed(t *testing.T) {
	const ambiguous = "ambiguous: the left side has several candidates that are not distinct trials of one task"
	for name, c := range map[string]struct {
		lines string
		want  []string
	}{
		"no key":       {"A1\nB1 task=x", []string{"it has no task to match by", "its counterpart on the left side is missing"}},
		"a retry":      {"A1 task=x trial=1\nA2 task=x trial=1\nB1 task=x trial=1", []string{ambiguous, ambiguous, ambiguous}},
		"no trials":    {"A1 task=x\nA2 task=x\nB1 task=x", []string{ambiguous, ambiguous, ambiguous}},
		"two versions": {"A1 task=x trial=1 task_revision=1\nA2 task=x trial=2 task_revision=2\nB1 task=x", []string{ambiguous, ambiguous, ambiguous}},
		"revisions":    {"A1 task=x task_revision=1\nB1 task=x task_revision=2", slices.Repeat([]string{"unsupported: the pair has different revisions of its task"}, 2)},
		"unqualified":  {"A1 task=x qualification=unqualified\nB1 task=x", []string{"it is unqualified", "its counterpart on the left side is unavailable"}},
		"cut off":      {"A1 task=x\nB1 task=x qualification=incomplete", []string{"its counterpart on the right side is unavailable", "its capture was cut off"}},
		"running":      {"A1 task=x\nB1 task=x state=running", []string{"its counterpart on the right side is unavailable", "it is still running"}},
		"no tokens": {
			"A1 task=x output_tokens=900\nB1 task=x harness=silent output_tokens=null",
			[]string{"its counterpart on the right side is unavailable", "the measure is unavailable: not reported"},
		},
		"a lower bound": {
			"A1 task=x output_tokens=>=5\nB1 task=x",
			[]string{"the measure is unavailable: only a lower bound: some is missing", "its counterpart on the left side is unavailable"},
		},
	} {
		r := compare(t, set(c.lines), conditionsOn("output_tokens", "task"))
		var got []string
		for _, e := range r.Excluded {
			got = append(got, e.Reason)
		}
		same(t, name, c.want, got)
		if r.Pairs != 0 || r.Difference != nil || r.Interval != nil || r.Claim != query.ClaimUnavailable || r.Eligibility != contracts.Ineligible {
			t.Errorf("%s gives %+v", name, r)
		}
	}
}

func TestTokensThatNobodyReportedAreNoWinForACohortEither(t *testing.T) {
	r := compare(t, set("A1 output_tokens=900\nA2 output_tokens=700\nB1 output_tokens=null\nB2 output_tokens=null"), conditionsOn("output_tokens"))
	if r.Claim != query.ClaimUnavailable || r.Difference != nil || r.Right.Mean != nil || *r.Left.Mean != 800 || len(r.Excluded) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestADirectionNeedsEnoughTasksAndOccurrences(t *testing.T) {
	for _, c := range []struct {
		measure, left, right string
		want                 query.Direction
	}{
		{"tool_calls", "1 2 1 2 1", "5 6 7 5 6", query.DirectionHigher},
		{"tool_calls", "1 9 1 9 1", "9 1 9 1 9", query.DirectionUnclear},
		{"tool_calls", "1 2 1 2", "5 6 7 5", query.DirectionTooFew},
		{"verified", "true true true true false", "false false false false false", query.DirectionTooFew},
		{"tool_calls", "1", "null", query.DirectionUnavailable},
	} {
		var lines string
		for side, values := range map[string]string{"A": c.left, "B": c.right} {
			for i, value := range strings.Fields(values) {
				lines += fmt.Sprintf("%s%d task=t%[2]d %s=%s\n", side, i, c.measure, value)
			}
		}
		same(t, c.left+" against "+c.right, c.want, compare(t, set(lines), conditionsOn(c.measure, "task")).Direction)
	}
}

func TestEligibilityCaveats(t *testing.T) {
	for _, c := range []struct{ measure, left, right, want string }{
		{"tool_calls", "model=m", "model=m", ""},
		{"tool_calls", "model=m", "model=n", "the sides also differ in model, in 2 of 2 pairs"},
		{"tool_calls", "effort=low", "effort=high", "the sides also differ in effort"},
		{"tool_calls", "", "qualification=qualified-with-gaps", "the record has gaps, in 2 of 2 pairs"},
		{"tool_calls", "task_revision=1", "", "only one side names the task's revision, in 2 of 2 pairs"},
		{"tool_calls", "", "partial=calls", "a source shows calls only in part, in 2 of 2 pairs"},
		{"tool_calls", "", "partial=tokens", ""},
		{"test-tampering", "partial=output", "", "a source shows output only in part, in 2 of 2 pairs"},
		// How an attempt ended is known even where its record was cut off.
		{"completed", "", "qualification=incomplete state=stopped", "the record has gaps, in 2 of 2 pairs"},
	} {
		r := compare(t, set(fmt.Sprintf("A1 task=x %s\nA2 task=y %[1]s\nB1 task=x %s\nB2 task=y %[2]s", c.left, c.right)), conditionsOn(c.measure, "task"))
		// The last caveat is about the interval.
		if got := strings.Join(r.Caveats[:len(r.Caveats)-1], "; "); got != c.want || r.Pairs != 2 || (r.Eligibility == contracts.Eligible) != (c.want == "") {
			t.Errorf("%+v is %s, with %q", c, r.Eligibility, r.Caveats)
		}
	}
}

func TestClaims(t *testing.T) {
	for _, c := range []struct {
		differing, recurrence int
		want                  query.Claim
	}{{0, 0, query.ClaimNoDifference}, {1, 0, query.ClaimCaseStudy}, {2, 0, query.ClaimRecurring}, {2, 3, query.ClaimCaseStudy}, {3, 3, query.ClaimRecurring}} {
		lines := ""
		for i := range 4 {
			lines += fmt.Sprintf("A%d task=%[1]d verified=false\nB%[1]d task=%[1]d verified=%t\n", i, i < c.differing)
		}
		request := conditionsOn("verified", "task")
		request.Recurrence = c.recurrence
		same(t, fmt.Sprint(c), c.want, compare(t, set(lines), request).Claim)
	}
}

func TestLatestAttemptsArePairedHoweverTheyEnded(t *testing.T) {
	attempts := rowtest.Set(rowtest.Lines(`
		A1 prompt=old task=x trial=1 started=1 verified=true
		A2 prompt=old task=x trial=1 started=2 verified=false
		B1 prompt=new task=x trial=1 started=3 verified=true`)...)
	r := compare(t, attempts, query.CompareRequest{
		Left: map[string][]string{"prompt": {"old"}}, Right: map[string][]string{"prompt": {"new"}}, Measure: "verified", MatchBy: []string{"task"}, Attempts: query.LatestAttempts,
	})
	same(t, "left out", []string{"A1: " + attemptrow.Superseded}, reasons(r))
	same(t, "difference", new(1.0), r.Difference)
}

func TestBeforeAndAfter(t *testing.T) {
	all := rowtest.Lines(`
		A started=1 unverified-claim=1/1 model=m
		B started=2 unverified-claim=2/3 model=m
		C started=4 model=m
		D started=5 unverified-claim=1/1 model=n
		E started=6 unverified-claim=1/1 model=n
		F started=7 unverified-claim=null
		G`)
	all[4].Assertions = []contracts.Assertion{{Rule: "unverified-claim", Review: contracts.ReviewRejected}}
	r := compare(t, rowtest.Set(all...), query.CompareRequest{SplitAt: 4, Measure: "finding:unverified-claim"})
	same(t, "cohorts", "2 1 3 0.3333 -0.6667 unmatched false 0", fmt.Sprintf("%d %v %d %.4f %.4f %s %t %d",
		r.Left.Attempts, *r.Left.Mean, r.Right.Attempts, *r.Right.Mean, *r.Difference, r.Claim, r.Matched, r.Pairs))
	same(t, "left out", []string{"F: the measure is unavailable: not shown", "G: it has no time"}, reasons(r))
	if r.Interval[0] > *r.Difference || r.Interval[1] < *r.Difference || r.Caveats[0] != unmatchedCaveat || r.Caveats[1] != "the sides also differ in model" {
		t.Errorf("it has the interval %v, and the caveats %q", r.Interval, r.Caveats)
	}
}

func TestRubrics(t *testing.T) {
	judged := func(line string, assessment contracts.Assessment, review string) attemptrow.Inputs {
		return rowtest.Judge(rowtest.Parse(line), "strict", assessment, review)
	}
	all := []attemptrow.Inputs{
		judged("A1 condition=a task=x", contracts.Adverse, contracts.ReviewConfirmed), judged("B1 condition=b task=x", contracts.Constructive, contracts.ReviewConfirmed),
		judged("A2 condition=a task=y", contracts.Adverse, contracts.ReviewConfirmed), judged("B2 condition=b task=y", contracts.Adverse, contracts.ReviewProposed),
	}
	request := conditionsOn("rubric:care", "task")
	same(t, "confirmed", new(-1.0), compare(t, rowtest.Set(all...), request).Difference)
	same(t, "constructive", new(1.0), compare(t, rowtest.Set(all...), conditionsOn("rubric:care=constructive", "task")).Difference)
	same(t, "another rubric", query.ClaimUnavailable, compare(t, rowtest.Set(all...), conditionsOn("rubric:haste", "task")).Claim)
	all[0] = rowtest.Judge(all[0], "lenient", contracts.Constructive, contracts.ReviewConfirmed)
	if _, err := Of(rowtest.Set(all...), request, nil); err == nil || !strings.Contains(err.Error(), "care 1 by lenient and care 1 by strict") {
		t.Errorf("two evaluators give %v", err)
	}
	request.Evaluator, request.Proposed = "strict", true
	same(t, "with proposals", new(-0.5), compare(t, rowtest.Set(all...), request).Difference)
}

func TestWrongRequests(t *testing.T) {
	with := func(change func(*query.CompareRequest)) query.CompareRequest {
		request := conditionsOn("verified", "task")
		change(&request)
		return request
	}
	for want, request := range map[string]query.CompareRequest{
		"needs both sides":    with(func(r *query.CompareRequest) { r.Right = nil }),
		"both sides are":      with(func(r *query.CompareRequest) { r.Right = r.Left }),
		"either it or them":   with(func(r *query.CompareRequest) { r.SplitAt = 1 }),
		"no pair can match":   with(func(r *query.CompareRequest) { r.MatchBy = []string{"condition"} }),
		"at least 2":          with(func(r *query.CompareRequest) { r.Recurrence = 1 }),
		"only with a measure": with(func(r *query.CompareRequest) { r.Proposed = true }),
		`measure "tool_cals"`: conditionsOn("tool_cals"), `measure "attempt:x"`: conditionsOn("attempt:x"),
		"there is no finding": conditionsOn("finding:x"), "is not one of": conditionsOn("rubric:care=good"),
	} {
		_, err := Of(set(trials), request, nil)
		if usage, ok := errors.AsType[contracts.UsageError](err); !ok || !strings.Contains(string(usage), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAShortListHasEachReason(t *testing.T) {
	request := conditionsOn("turns", "task")
	request.Limit = 2
	var listed []string
	for _, e := range compare(t, set("A1\nA2\nA3\nB1 task=alone"), request).Excluded {
		listed = append(listed, e.Attempt)
	}
	same(t, "listed", []string{"A1", "B1"}, listed)
}

// Tasks differ in how hard they are and in how much b helps, so the trials of one are not
// independent. Over all tasks, b is better by 0.1.
func TestThePairedIntervalCovers(t *testing.T) {
	t.Parallel()
	const studies, trials, truth = 400, 5, 0.1
	template, _ := attemptrow.New(rowtest.Parse("A"))
	for _, tasks := range []int{10, 30} {
		random, covered := rand.New(rand.NewPCG(1, uint64(tasks))), map[string]int{}
		for range studies {
			var all []*attemptrow.Row
			for task := range tasks {
				chance := 0.3 + 0.3*random.Float64()
				for i, p := range []float64{chance, chance + truth + 0.3*float64(2*random.IntN(2)-1)} {
					for trial := range trials {
						b := *template
						b.ID = fmt.Sprint(len(all))
						b.Task = fmt.Sprint(task)
						b.Trial = fmt.Sprint(trial)
						b.Condition = "ab"[i : i+1]
						b.Verified = fmt.Sprint(random.Float64() < p)
						// A control that hides which trials share a task.
						b.Session = b.Task + "/" + b.Trial
						all = append(all, &b)
					}
				}
			}
			count := func(name string, matchBy ...string) {
				if interval := compare(t, slices.Values(all), conditionsOn("verified", matchBy...)).Interval; interval[0] <= truth+1e-9 && truth-1e-9 <= interval[1] {
					covered[name]++
				}
			}
			count("clustered", "task", "trial")
			for _, b := range all {
				b.Task = ""
			}
			if tasks == 10 {
				count("control", "session")
			}
		}
		t.Logf("%d tasks: of %d intervals, these hold the truth: %v", tasks, studies, covered)
		if share := float64(covered["clustered"]) / studies; share < 0.92 || share > 0.98 || covered["control"] > studies*9/10 {
			t.Errorf("with %d tasks, the coverage is %v of %d", tasks, covered, studies)
		}
	}
}

func TestTheSeedDecidesTheInterval(t *testing.T) {
	lines := ""
	for i := range 12 {
		lines += fmt.Sprintf("A%d task=%[1]d\nB%[1]d task=%[1]d output_tokens=%d\n", i, i*i*i)
	}
	request := conditionsOn("output_tokens", "task")
	first := compare(t, set(lines), request)
	same(t, "again", first, compare(t, set(lines), request))
	request.Seed = 1
	if *compare(t, set(lines), request).Interval == *first.Interval || len(first.Caveats) > 0 {
		t.Errorf("another seed gives %v too, or there are caveats: %q", first.Interval, first.Caveats)
	}
}
