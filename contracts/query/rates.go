package query

import "github.com/ebo/ebo/contracts/statistics"

// RateComparison says how two sets of attempts differ in the usual measures, each as a rate.
type RateComparison struct {
	Left    Cohort   `json:"left"`
	Right   Cohort   `json:"right"`
	Matched bool     `json:"matched"`
	MatchBy []string `json:"matchBy"`
	// Summary says in plain words what stands out.
	Summary  string          `json:"summary"`
	Measures []*ComparedRate `json:"measures"`
	// Exclusions counts by reason the attempts that are on a side, and in no measure.
	Exclusions Exclusions `json:"exclusions"`
	Caveats    []string   `json:"caveats"`
	Seed       uint64     `json:"seed"`
}

// Cohort is the attempts on one side.
type Cohort struct {
	Name     string `json:"name"`
	Attempts int    `json:"attempts"`
}

// ComparedRate is one measure on both sides.
type ComparedRate struct {
	// Measure is the observation, finding or outcome that is counted, and Per what it is divided by: turn, call, request or attempt.
	Measure string `json:"measure"`
	Per     string `json:"per"`
	// Title names the rate for people. Unit is that of its values.
	Title string   `json:"title"`
	Unit  string   `json:"unit"`
	Left  SideRate `json:"left"`
	Right SideRate `json:"right"`
	// Pairs counts the match keys at which both sides have the measure.
	Pairs int `json:"pairs,omitzero"`
	// Difference is right less left, as recorded. It and its interval are null where there is too little.
	Difference *float64             `json:"difference"`
	Interval   *statistics.Interval `json:"interval"`
	Direction  Direction            `json:"direction"`
	// OnlyAsRecorded is set if the lower side is a lower bound, so that what its records lack could explain the difference.
	OnlyAsRecorded bool `json:"onlyAsRecorded,omitzero"`
}

// SideRate is one side's rate.
type SideRate struct {
	// Value is the numerator over the denominator, or with pairs the mean of their rates. It is null if no attempt has the measure.
	Value       *float64 `json:"value"`
	Reason      string   `json:"reason,omitzero"`
	Numerator   float64  `json:"numerator"`
	Denominator int      `json:"denominator"`
	// Attempts counts those behind the value. Lacking counts those of them with only a lower bound, which makes the value one.
	Attempts int `json:"attempts"`
	Lacking  int `json:"lacking,omitzero"`
}

// Direction says how the right side stands to the left.
type Direction string

// The directions.
const (
	DirectionHigher Direction = "higher"
	DirectionLower  Direction = "lower"
	// DirectionUnclear says that the interval includes zero.
	DirectionUnclear Direction = "unclear"
	// DirectionTooFew says that there are too few attempts or occurrences to trust an interval.
	DirectionTooFew Direction = "too-few"
	// DirectionUnavailable says that a side has no value.
	DirectionUnavailable Direction = "unavailable"
)
