package statistics

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestWilson(t *testing.T) {
	for _, c := range []struct {
		successes, trials int
		want              string
	}{
		{81, 263, "[0.2553 0.3662]"}, {15, 148, "[0.0624 0.1605]"}, {0, 20, "[0.0000 0.1611]"},
		{1, 29, "[0.0061 0.1718]"}, {20, 20, "[0.8389 1.0000]"},
	} {
		if got := fmt.Sprintf("%.4f", *Wilson(c.successes, c.trials)); got != c.want {
			t.Errorf("%d of %d: %s, want %s", c.successes, c.trials, got, c.want)
		}
	}
	if Wilson(0, 0) != nil || Wilson(3, 2) != nil || Share(0, 0) != nil {
		t.Error("what is no proportion has a value")
	}
}

func TestSpread(t *testing.T) {
	if got, want := *SpreadOf([]float64{10, 1, 4, 2}), (Spread{Mean: 4.25, Min: 1, Q1: 1.75, Median: 3, Q3: 5.5, Max: 10}); got != want {
		t.Errorf("%+v, want %+v", got, want)
	}
	if got := *SpreadOf([]float64{7}); got != (Spread{7, 7, 7, 7, 7, 7}) || SpreadOf(nil) != nil {
		t.Errorf("one value gives %+v, and none %v", got, SpreadOf(nil))
	}
}

func TestPassAgreesWithCountingEveryDraw(t *testing.T) {
	const trials = 6
	for passed := range trials + 1 {
		for k := 1; k <= trials; k++ {
			var draws, some, all float64
			for drawn := range uint(1 << trials) {
				passing := bits.OnesCount(drawn & (1<<passed - 1))
				if bits.OnesCount(drawn) == k {
					draws, some, all = draws+1, some+float64(min(passing, 1)), all+float64(passing/k)
				}
			}
			if math.Abs(PassAny(passed, trials, k)-some/draws) > 1e-12 || math.Abs(PassAll(passed, trials, k)-all/draws) > 1e-12 {
				t.Errorf("%d passed, k=%d: %v and %v, want %v and %v", passed, k, PassAny(passed, trials, k), PassAll(passed, trials, k), some/draws, all/draws)
			}
		}
	}
}

// study draws tasks that differ in how hard they are and in how much the right side
// helps, by 0.1 on average. It returns the differences of their trials, by task and singly.
func study(random *rand.Rand, tasks, trials int) (byTask, singly []Cluster) {
	passes := func(chance float64) float64 { return math.Floor(random.Float64() + chance) }
	byTask = make([]Cluster, tasks)
	for i := range byTask {
		middle, effect := 0.35+0.3*random.Float64(), -0.5+1.2*random.Float64()
		for range trials {
			difference := passes(middle+effect/2) - passes(middle-effect/2)
			byTask[i].Add(difference)
			singly = append(singly, Cluster{difference, 1})
		}
	}
	return byTask, singly
}

func TestPairedIntervalCovers(t *testing.T) {
	const studies = 400
	coverage := func(tasks int, clustered bool) float64 {
		random, covered := rand.New(rand.NewPCG(1, uint64(tasks))), 0.0
		for seed := range uint64(studies) {
			clusters, singly := study(random, tasks, 5)
			if !clustered {
				clusters = singly
			}
			if bounds := MeanInterval(clusters, seed); bounds[0] <= 0.1 && 0.1 <= bounds[1] {
				covered++
			}
		}
		t.Logf("%d tasks of 5 trials, clustered %v: %.1f%% of %d intervals hold the true difference", tasks, clustered, 100*covered/studies, studies)
		return covered / studies
	}
	for _, tasks := range []int{5, 10, 30} {
		if got := coverage(tasks, true); got < 0.90 || got > 0.98 {
			t.Errorf("%d tasks: coverage is %v", tasks, got)
		}
	}
	if got := coverage(10, false); got > 0.90 {
		t.Errorf("resampling trials covers %v, so this simulation cannot tell whether clusters are kept", got)
	}
}

func TestLargeSamplesGiveTheNormalInterval(t *testing.T) {
	const n = 40000
	random := rand.New(rand.NewPCG(2, 0))
	var left, right []Cluster
	for range n {
		left, right = append(left, Cluster{random.NormFloat64() * 3, 1}), append(right, Cluster{1 + random.NormFloat64()*4, 1})
	}
	for deviation, bounds := range map[float64]*Interval{4: MeanInterval(right, 1), 5: DifferenceInterval(left, right, 1)} {
		if width := (bounds[1] - bounds[0]) / (2 * Z * deviation / math.Sqrt(n)); math.Abs(width-1) > 0.08 || bounds[0] > 1 || bounds[1] < 1 {
			t.Errorf("%v is %v times as wide as the normal interval around 1", *bounds, width)
		}
	}
	if a, b, c := *MeanInterval(right, 1), *MeanInterval(right, 1), *MeanInterval(right, 2); a != b || a == c {
		t.Errorf("the seeds 1, 1 and 2 give %v, %v and %v", a, b, c)
	}
	if MeanInterval(right[:1], 1) != nil || DifferenceInterval(left[:1], right, 1) != nil {
		t.Error("one cluster has an interval")
	}
}
