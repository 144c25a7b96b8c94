package statistics

import (
	"math"
	"testing"
)

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func TestKappaMatchesPublishedExamples(t *testing.T) {
	for source, c := range map[string]struct {
		table      [][]int
		raw, kappa float64
	}{
		"Cohen 1960, table 2":                    {[][]int{{88, 14, 18}, {10, 40, 10}, {2, 6, 12}}, 0.70, 0.492},
		"Viera and Garrett 2005, table 1":        {[][]int{{15, 5}, {10, 70}}, 0.85, 0.571},
		"Feinstein and Cicchetti 1990, balanced": {[][]int{{40, 9}, {6, 45}}, 0.85, 0.700},
		"Feinstein and Cicchetti 1990, skewed":   {[][]int{{80, 10}, {5, 5}}, 0.85, 0.318},
	} {
		a := Agreement{}
		for i, row := range c.table {
			for j, n := range row {
				for range n {
					a.Add("abc"[i:i+1], "abc"[j:j+1])
				}
			}
		}
		within(t, source+": the raw agreement", *Share(a.Counts()), c.raw, 1e-9)
		within(t, source+": kappa", *a.Kappa(), c.kappa, 0.0005)
	}
	if kappa := (Agreement{{"a", "a"}: 9}).Kappa(); kappa != nil {
		t.Errorf("raters who use one category have a kappa of %v", *kappa)
	}
}

// Newcombe 1998, "Interval estimation for the difference between independent proportions", table II, method 10.
func TestRecoveredIntervalsMatchNewcombe(t *testing.T) {
	for _, c := range []struct {
		a, m, b, n int
		low, high  float64
	}{{56, 70, 48, 80, 0.0524, 0.3339}, {9, 10, 3, 10, 0.1705, 0.8090}, {5, 56, 0, 29, -0.0381, 0.1926}, {0, 10, 0, 20, -0.1611, 0.2775}} {
		first, second := *Proportion(c.a, c.m), *Proportion(c.b, c.n)
		got := combineIntervals(first.Value-second.Value, term{1, first}, term{-1, second})
		within(t, "the lower bound", got[0], c.low, 0.00005)
		within(t, "the upper bound", got[1], c.high, 0.00005)
	}
}

// Olofsson and others 2014, "Good practices for estimating area and assessing accuracy of
// land change", section 5: a map flags deforestation, and a stratified sample is checked.
func TestAuditMatchesOlofsson(t *testing.T) {
	a := Audit{
		Flagged:   []Stratum{{200_000, 75, 66}},
		Unflagged: []Stratum{{150_000, 75, 0}, {3_200_000, 165, 1}, {6_450_000, 325, 2}},
	}
	within(t, "the area in pixels", a.Rate().Value*1e7, 235_086, 0.5)
	within(t, "the user's accuracy", a.Precision().Value, 0.88, 0.005)
	within(t, "the producer's accuracy", a.Recall().Value, 0.75, 0.005)
}

// Begg and Greenes 1983, the liver scans of 650 patients, of whom 344 had a biopsy. The
// interval is that of Zhou, Obuchowski and McClish's textbook, which is a normal one.
func TestRecallMatchesBeggAndGreenes(t *testing.T) {
	recall := Audit{[]Stratum{{429, 263, 231}}, []Stratum{{221, 81, 27}}}.Recall()
	within(t, "the sensitivity", recall.Value, 0.836, 0.001)
	within(t, "its lower bound", recall.Interval[0], 0.788, 0.005)
	within(t, "its upper bound", recall.Interval[1], 0.884, 0.005)
}

// Angelopoulos and others 2023, algorithm 1, for a large plain sample of a larger population.
func TestRateIsThePredictionPoweredOne(t *testing.T) {
	const all, flagged, checked, wronglyFlagged, missed = 10_000_000.0, 3_000_000.0, 20_000.0, 1500.0, 700.0
	got := Audit{[]Stratum{{flagged, 6000, 6000 - wronglyFlagged}}, []Stratum{{all - flagged, 14_000, missed}}}.Rate()
	raw, rectifier := flagged/all, (wronglyFlagged-missed)/checked
	within(t, "the estimate", got.Value, raw-rectifier, 1e-12)
	// Stratifying by the prediction takes out the part of the variance that lies between the two parts.
	over, under := wronglyFlagged/6000-rectifier, -missed/14_000-rectifier
	between := raw*over*over + (1-raw)*under*under
	reach := Z * math.Sqrt(raw*(1-raw)/all+((wronglyFlagged+missed)/checked-rectifier*rectifier-between)/checked)
	within(t, "the interval's reach", (got.Interval[1]-got.Interval[0])/2, reach, reach/100)
}

func TestAuditKnowsWhatItLacks(t *testing.T) {
	unchecked := Audit{[]Stratum{{10, 5, 5}}, []Stratum{{90, 0, 0}}}
	if unchecked.Rate() != nil || unchecked.Recall() != nil || unchecked.Precision() == nil || (Audit{}).Rate() != nil {
		t.Error("without a check of the unflagged cases, there is a precision and nothing else")
	}
	faultless := Audit{[]Stratum{{10, 5, 5}}, []Stratum{{90, 10, 0}}}
	if recall := faultless.Recall(); recall.Value != 1 || recall.Interval[0] > 0.5 || recall.Interval[1] != 1 {
		t.Errorf("ten checks of ninety cannot rule out misses, but recall is %v", recall)
	}
	if recall := (Audit{nil, []Stratum{{90, 10, 2}}}).Recall(); recall.Value != 0 {
		t.Errorf("a predictor that flags nothing has a recall of %v", recall)
	}
	if recall := (Audit{[]Stratum{{10, 5, 0}}, []Stratum{{90, 10, 0}}}).Recall(); recall != nil {
		t.Errorf("with no known case, recall is %v", recall)
	}
}
