package statistics

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

const (
	// resamples is how many times a bootstrap draws its sample again.
	resamples = 4000
	// maxClusters bounds a bootstrap's work. More are dealt at random into this many,
	// which are still independent, so the interval estimates the same thing.
	maxClusters = 1000
)

// Cluster is some values that are not independent of each other, such as those of one task.
type Cluster struct {
	Sum   float64
	Count int
}

// Add adds a value to the cluster.
func (c *Cluster) Add(value float64) { c.Sum, c.Count = c.Sum+value, c.Count+1 }

// MeanInterval resamples whole clusters, none of them empty, to give an interval for
// the mean of all their values. It returns nil if there are fewer than two.
func MeanInterval(clusters []Cluster, seed uint64) *Interval {
	if len(clusters) < 2 {
		return nil
	}
	return percentiles(resampledMeans(clusters, rand.New(rand.NewPCG(seed, 0))), len(clusters))
}

// DifferenceInterval is like [MeanInterval], for the mean of right less that of left,
// which are independent samples.
func DifferenceInterval(left, right []Cluster, seed uint64) *Interval {
	fewer := min(len(left), len(right))
	if fewer < 2 {
		return nil
	}
	differences := resampledMeans(right, rand.New(rand.NewPCG(seed, 0)))
	for i, mean := range resampledMeans(left, rand.New(rand.NewPCG(seed, 1))) {
		differences[i] -= mean
	}
	return percentiles(differences, fewer)
}

func resampledMeans(clusters []Cluster, random *rand.Rand) []float64 {
	if len(clusters) > maxClusters {
		merged := make([]Cluster, maxClusters)
		for i, dealt := range random.Perm(len(clusters)) {
			merged[i%maxClusters].Sum += clusters[dealt].Sum
			merged[i%maxClusters].Count += clusters[dealt].Count
		}
		clusters = merged
	}
	means := make([]float64, resamples)
	for i := range means {
		var total Cluster
		for range clusters {
			drawn := clusters[random.IntN(len(clusters))]
			total.Sum, total.Count = total.Sum+drawn.Sum, total.Count+drawn.Count
		}
		means[i] = total.Sum / float64(total.Count)
	}
	return means
}

// percentiles gives Hesterberg's expanded percentile interval. The plain one is too
// narrow for the ten or twenty tasks of a usual study, so the tails are moved out by
// as much as Student's t is wider than the normal distribution.
func percentiles(estimates []float64, clusters int) *Interval {
	freedom := float64(clusters - 1)
	t := Z
	if clusters <= maxClusters {
		t = math.Sqrt(freedom * (1/mathext.InvRegIncBeta(freedom/2, 0.5, 0.05) - 1))
	}
	tail := math.Erfc(t*math.Sqrt(float64(clusters)/freedom/2)) / 2
	slices.Sort(estimates)
	at := func(q float64) float64 { return Round(estimates[int(math.Round(q*(resamples-1)))]) }
	return &Interval{at(tail), at(1 - tail)}
}
