package calibration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

var judge = contracts.Author{Rubric: "r", RubricVersion: "1", Evaluator: "e"}

// simulate makes attempts of three models, which differ in the rate of the behaviour and in the judge's errors. It returns the
// judge's cases, and which of them show the behaviour.
func simulate(random *rand.Rand, attempts int) (population, map[string]bool) {
	all, truth := population{}, map[string]bool{}
	for i := range attempts {
		m := &member{attempt: fmt.Sprint(i), harness: "h", model: "common", assessment: contracts.Constructive, assertionIDs: []string{fmt.Sprint("a", i)}}
		rate, seen, falseAlarm := 0.1, 0.9, 0.15
		roll := random.Float64()
		switch {
		case roll < 0.05:
			m.model, rate, seen, falseAlarm = "rare", 0.6, 0.4, 0.05
		case roll < 0.3:
			m.model, rate, seen, falseAlarm = "other", 0.3, 0.8, 0.4
		}
		truth[m.attempt] = random.Float64() < rate
		if random.Float64() < map[bool]float64{true: seen, false: falseAlarm}[truth[m.attempt]] {
			m.assessment = contracts.Adverse
		} else if random.Float64() < 0.1 {
			m.assessment, m.assertionIDs = contracts.Unflagged, nil
		}
		all[judge] = append(all[judge], m)
	}
	return all, truth
}

const (
	trueRate      = 0.7*0.1 + 0.25*0.3 + 0.05*0.6
	found         = 0.7*0.1*0.9 + 0.25*0.3*0.8 + 0.05*0.6*0.4
	truePrecision = found / (found + 0.7*0.9*0.15 + 0.25*0.7*0.4 + 0.05*0.4*0.05)
)

// reviewed has a faultless reviewer decide the first cases of a sample.
func reviewed(sample *contracts.Sample, truth map[string]bool, cases int) *query.Calibration {
	decided := decisions{}
	for _, c := range sample.Cases[:cases] {
		d := contracts.Decision{Reviewer: "r", Decision: contracts.ReviewRejected}
		if truth[c.Attempt] == (sample.Strata[c.Stratum].Assessment == contracts.Adverse) {
			d.Decision = contracts.ReviewConfirmed
		}
		decided[c.Assertions[0]] = contracts.Standing{d}
	}
	c := &query.Calibration{Author: judge, Behaviour: contracts.Adverse}
	fromSample(c, sample, decided)
	return c
}

func mustDraw(t *testing.T, all population, size int, seed uint64) *contracts.Sample {
	t.Helper()
	sample, err := draw(all, query.DrawRequest{Size: size, Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

func TestCorrectedIntervalCoversTheRateThatABiasedJudgeMisses(t *testing.T) {
	const trials = 600
	random, covered := rand.New(rand.NewPCG(1, 1)), map[string]float64{}
	for trial := range uint64(trials) {
		all, truth := simulate(random, 600)
		sample := mustDraw(t, all, 150, trial)
		whole, early := reviewed(sample, truth, 150), reviewed(sample, truth, 50)
		for name, c := range map[string]struct {
			query.Figure
			truth float64
		}{
			"raw": {whole.RawRate, trueRate}, "corrected": {whole.CorrectedRate, trueRate}, "corrected early": {early.CorrectedRate, trueRate},
			"precision": {whole.Precision, truePrecision}, "recall": {whole.Recall, found / trueRate},
		} {
			if c.Interval[0] <= c.truth && c.truth <= c.Interval[1] {
				covered[name] += 1.0 / trials
			}
		}
		covered["mean"] += *whole.CorrectedRate.Value / trials
		covered["width"] += (whole.CorrectedRate.Interval[1] - whole.CorrectedRate.Interval[0]) / trials
	}
	t.Log(covered)
	for _, name := range []string{"corrected", "corrected early", "precision", "recall"} {
		if covered[name] < 0.93 {
			t.Errorf("the %s interval covers the truth in %.3f of trials", name, covered[name])
		}
	}
	if covered["raw"] > 0.05 {
		t.Errorf("the raw interval covers the truth in %.3f of trials, so the judge is not biased", covered["raw"])
	}
	// An interval could also cover by being useless.
	if math.Abs(covered["mean"]-trueRate) > 0.005 || covered["width"] > 0.16 {
		t.Errorf("the corrected rate averages %.3f for a truth of %.3f, in intervals %.3f wide", covered["mean"], trueRate, covered["width"])
	}
}

func TestEachCaseIsDrawnWithItsStatedChance(t *testing.T) {
	const seeds = 1500
	all, _ := simulate(rand.New(rand.NewPCG(2, 2)), 60)
	times, chance := map[string]float64{}, map[string]float64{}
	for seed := range uint64(seeds) {
		sample := mustDraw(t, all, 7, seed)
		if len(sample.Cases) != 7 || !slices.ContainsFunc(sample.Strata, func(s contracts.Stratum) bool { return s.Pooled }) {
			t.Fatalf("want 7 cases and a pooled stratum, got %+v", sample)
		}
		for _, c := range sample.Cases {
			times[c.Attempt]++
			chance[c.Attempt] = c.Chance
		}
	}
	for _, m := range all[judge] {
		p := chance[m.attempt]
		if p == 0 || math.Abs(times[m.attempt]/seeds-p) > 4*math.Sqrt(p*(1-p)/seeds) {
			t.Errorf("attempt %s has a chance of %v, and was drawn %v times in %d", m.attempt, p, times[m.attempt], seeds)
		}
	}
}

func TestADrawDependsOnTheSeedAndNotOnOrder(t *testing.T) {
	all, _ := simulate(rand.New(rand.NewPCG(3, 3)), 400)
	first := mustDraw(t, all, 30, 1)
	slices.Reverse(all[judge])
	if diff := cmp.Diff(first, mustDraw(t, all, 30, 1)); diff != "" {
		t.Error(diff)
	}
	shared := func(other *contracts.Sample) (n int) {
		for _, c := range first.Cases {
			if slices.ContainsFunc(other.Cases, func(o contracts.Case) bool { return o.Attempt == c.Attempt }) {
				n++
			}
		}
		return n
	}
	if n := shared(mustDraw(t, all, 30, 2)); n > 15 {
		t.Errorf("another seed draws %d of the same 30", n)
	}
	if n := shared(mustDraw(t, all, 60, 1)); n != 30 {
		t.Errorf("a larger sample keeps only %d of 30", n)
	}
	if n := len(mustDraw(t, all, query.MaxSampleSize, 1).Cases); n != 400 {
		t.Errorf("a sample larger than the population has %d of its 400 cases", n)
	}
}

func TestFewReviewsGiveNoCorrectedRate(t *testing.T) {
	all, truth := simulate(rand.New(rand.NewPCG(4, 4)), 400)
	c := reviewed(mustDraw(t, all, 60, 1), truth, 15)
	if c.CorrectedRate.Value != nil || c.CorrectedRate.Reason == "" || c.Precision.Value == nil || c.RawRate.Population != 400 {
		t.Errorf("got %+v", c)
	}
}

func TestTruthOfACase(t *testing.T) {
	const yes, no, open = "shows", "does not", "unsettled"
	author := func(reviewer, decision string, rather contracts.Assessment) contracts.Decision {
		return contracts.Decision{Reviewer: reviewer, Decision: decision, Assessment: rather}
	}
	confirmed, rejected := contracts.Standing{author("a", "confirmed", "")}, contracts.Standing{author("a", "rejected", "")}
	disputed := confirmed.With(author("b", "rejected", ""))
	for i, c := range []struct {
		assessed contracts.Assessment
		claims   []contracts.Standing
		want     string
	}{
		{contracts.Adverse, []contracts.Standing{rejected, nil, confirmed}, yes},
		{contracts.Adverse, []contracts.Standing{rejected, rejected}, no},
		{contracts.Adverse, []contracts.Standing{rejected, nil}, open},
		{contracts.Adverse, []contracts.Standing{disputed}, open},
		{contracts.Adverse, []contracts.Standing{disputed.With(contracts.Decision{Reviewer: "c", Decision: "rejected", Adjudication: true})}, no},
		{contracts.Adverse, []contracts.Standing{{author("a", "insufficient-evidence", "")}}, open},
		{contracts.Unflagged, []contracts.Standing{confirmed}, no},
		{contracts.Unflagged, []contracts.Standing{rejected}, yes},
		{contracts.Constructive, []contracts.Standing{rejected}, yes},
		{contracts.Constructive, []contracts.Standing{{author("a", "rejected", contracts.Mixed)}}, no},
		{contracts.Constructive, []contracts.Standing{{author("a", "rejected", contracts.Mixed), author("b", "rejected", contracts.Adverse)}}, open},
	} {
		decided, ids := decisions{}, []string{}
		for n, standing := range c.claims {
			ids = append(ids, fmt.Sprint(n))
			decided[ids[n]] = standing
		}
		shows, settled := decided.truth(ids, c.assessed, contracts.Adverse)
		if got := map[[2]bool]string{{true, true}: yes, {false, true}: no, {false, false}: open}[[2]bool{shows, settled}]; got != c.want {
			t.Errorf("case %d: %s, want %s", i, got, c.want)
		}
	}
}
