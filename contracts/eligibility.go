package contracts

import "slices"

// Eligibility says whether two attempts may be compared in some measure.
type Eligibility string

// The values of [Eligibility].
const (
	Eligible            Eligibility = "supported"
	EligibleWithCaveats Eligibility = "qualified-with-caveats"
	Ineligible          Eligibility = "unsupported"
)

// Objection is one thing that stands against a comparison.
type Objection struct {
	// Code names the kind of objection, and Dimension what it is about.
	Code      string `json:"code"`
	Dimension string `json:"dimension"`
	Detail    string `json:"detail"`
	// Fatal marks an objection that makes the comparison unsupported. Any other is a caveat.
	Fatal bool `json:"-"`
}

// FatalObjection returns an objection that makes a comparison unsupported.
func FatalObjection(code, dimension, detail string) Objection {
	return Objection{Code: code, Dimension: dimension, Detail: detail, Fatal: true}
}

// Caveat returns an objection that only qualifies a comparison.
func Caveat(code, dimension, detail string) Objection {
	return Objection{Code: code, Dimension: dimension, Detail: detail}
}

// CapabilityObjection returns the objection to a candidate that does not fully support a capability which the
// comparison needs. Partial support is a caveat, and no support is fatal.
func CapabilityObjection(capability string, support Support, detail string) Objection {
	return Objection{Code: "capability-" + string(support), Dimension: capability, Detail: detail, Fatal: support == Unsupported}
}

// PairRule names a value that the two candidates of a comparison are expected to share, and the objections if they do not.
// A candidate is an attempt in the log, or the description of a run in a comparison request.
type PairRule[Candidate any] struct {
	// Value returns a candidate's value, or "" if it is unknown.
	Value func(Candidate) string
	// Keys are the names by which a comparison can declare that its sides are meant to differ in the value.
	Keys []string
	// One of these applies if the values differ: Declared if the difference was declared, else Unknown if only
	// one candidate has a value, and else Undeclared. A zero objection allows the difference.
	Declared, Unknown, Undeclared Objection
}

// PairObjections applies the rules to two candidates, in order. Only the first objection about each dimension is
// returned, so a rule about a detail, such as a task's revision, can follow the rule about the whole.
func PairObjections[Candidate any](rules []PairRule[Candidate], left, right Candidate, declared []string) (objections []Objection) {
	for i := range rules {
		objection := rules[i].apply(left, right, declared)
		repeated := slices.ContainsFunc(objections, func(earlier Objection) bool { return earlier.Dimension == objection.Dimension })
		if objection != (Objection{}) && !repeated {
			objections = append(objections, objection)
		}
	}
	return objections
}

func (r *PairRule[Candidate]) apply(left, right Candidate, declared []string) Objection {
	x, y := r.Value(left), r.Value(right)
	switch {
	case x == y:
		return Objection{}
	case slices.ContainsFunc(r.Keys, func(key string) bool { return slices.Contains(declared, key) }):
		return r.Declared
	case x == "" || y == "":
		return r.Unknown
	}
	return r.Undeclared
}

// EligibilityOf returns the eligibility of a comparison that has these objections.
func EligibilityOf(objections []Objection) Eligibility {
	for _, o := range objections {
		if o.Fatal {
			return Ineligible
		}
	}
	if len(objections) > 0 {
		return EligibleWithCaveats
	}
	return Eligible
}
