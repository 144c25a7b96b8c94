package statistics

import "math"

// Stratum is some cases that a predictor treated alike, and a random sample of them
// whose truth was checked.
type Stratum struct {
	Size, Checked int
	// True is how many of those checked show the behaviour.
	True int
}

// Audit is a population that a fallible predictor has divided, and what checks found in each part.
//
// The intervals join a Wilson interval for each part and for the share that was flagged,
// by the method of variance estimates recovery (Newcombe 1998; Zou and Donner 2008). In
// large samples that is the usual normal interval. Unlike it, this one does not shrink
// to nothing when the checks happen to find no error.
type Audit struct{ Flagged, Unflagged []Stratum }

// Estimate is a proportion with its interval.
type Estimate struct {
	Value    float64
	Interval Interval
}

// Proportion returns a plain share with its Wilson interval, or nil if the whole is empty.
func Proportion[N ~int | ~float64](part, whole N) *Estimate {
	bounds := Wilson(part, whole)
	if bounds == nil {
		return nil
	}
	return &Estimate{*Share(part, whole), *bounds}
}

// Precision is the share of the flagged cases that show the behaviour.
func (a Audit) Precision() *Estimate { return weighted(a.Flagged) }

// Rate is the prediction-powered estimate of the behaviour's rate (Angelopoulos and others
// 2023): the share that was flagged, less the predictor's mean error in the weighted checks.
// It is nil until both parts have a check.
func (a Audit) Rate() *Estimate {
	p, known := a.parts()
	if !known {
		return nil
	}
	value, bounds := p.combine(1, 1)
	return &Estimate{Round(value), Interval{Round(max(bounds[0], 0)), Round(min(bounds[1], 1))}}
}

// Recall is the share of the behaviour's cases that were flagged. It is nil until both
// parts have a check, and while no case is known.
func (a Audit) Recall() *Estimate {
	p, known := a.parts()
	found, _ := p.combine(1, 0)
	all, _ := p.combine(1, 1)
	if !known || all == 0 {
		return nil
	}
	// As in Fieller's method, r is plausible if (1−r)·found − r·missed may be zero.
	plausible := func(r float64) bool {
		_, bounds := p.combine(1-r, -r)
		return bounds[0] <= 0 && bounds[1] >= 0
	}
	edge := func(inside, outside float64) float64 {
		if plausible(outside) {
			return outside
		}
		for range 50 {
			if middle := (inside + outside) / 2; plausible(middle) {
				inside = middle
			} else {
				outside = middle
			}
		}
		return Round(inside)
	}
	return &Estimate{Round(found / all), Interval{edge(found/all, 0), edge(found/all, 1)}}
}

// parts are three independent proportions: the flagged among all cases, and the true
// among the flagged and among the rest.
type parts struct{ flagged, hits, misses Estimate }

func (a Audit) parts() (p parts, known bool) {
	flagged, unflagged := size(a.Flagged), size(a.Unflagged)
	hits, misses := weighted(a.Flagged), weighted(a.Unflagged)
	if flagged+unflagged == 0 || flagged > 0 && hits == nil || unflagged > 0 && misses == nil {
		return p, false
	}
	// Of an empty part nothing is known, and it has no weight.
	p = parts{*Proportion(flagged, flagged+unflagged), Estimate{1, Interval{0, 1}}, Estimate{0, Interval{0, 1}}}
	if hits != nil {
		p.hits = *hits
	}
	if misses != nil {
		p.misses = *misses
	}
	return p, true
}

// combine estimates x times the share of cases that were found plus y times the share missed.
func (p parts) combine(x, y float64) (float64, Interval) {
	share := p.flagged.Value
	value := x*share*p.hits.Value + y*(1-share)*p.misses.Value
	return value, combineIntervals(value, term{x * share, p.hits}, term{y * (1 - share), p.misses}, term{x*p.hits.Value - y*p.misses.Value, p.flagged})
}

// term is an estimate, and how much a result moves with it.
type term struct {
	slope float64
	Estimate
}

// combineIntervals gives the interval of a value that depends on independent estimates.
func combineIntervals(value float64, terms ...term) Interval {
	var down, up float64
	for _, t := range terms {
		low, high := t.slope*(t.Interval[0]-t.Value), t.slope*(t.Interval[1]-t.Value)
		down, up = math.Hypot(down, min(low, high)), math.Hypot(up, max(low, high))
	}
	return Interval{value - down, value + up}
}

// weighted estimates the true share of some strata. Each check stands for its stratum's
// size over its checks, and the interval is at Kish's effective sample size. A stratum
// without a check is taken to be like the others.
func weighted(strata []Stratum) *Estimate {
	var total, positive, squares float64
	for _, s := range strata {
		if s.Checked > 0 {
			size, checked := float64(s.Size), float64(s.Checked)
			total, positive, squares = total+size, positive+size*float64(s.True)/checked, squares+size*size/checked
		}
	}
	if total == 0 {
		return nil
	}
	effective := total * total / squares
	return Proportion(positive/total*effective, effective)
}

func size(strata []Stratum) (n int) {
	for _, s := range strata {
		n += s.Size
	}
	return n
}
