package runner

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// firstFew is how many attempts must end in an error, from the first on, for a runner to stop.
const firstFew = 3

// firstAttempts holds the errors of the first attempts that a runner has started. If all end in one, the fault is likely to
// be the study's, and the rest would be paid for in vain. It is safe for concurrent use.
type firstAttempts struct {
	mu      sync.Mutex
	started int
	errors  [firstFew]string
}

// start returns the place of the next attempt.
func (f *firstAttempts) start() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started++
	return f.started - 1
}

// ended notes an attempt's error, which is empty if it had none.
func (f *firstAttempts) ended(place int, problem string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if place < firstFew {
		f.errors[place] = problem
	}
}

// commonError returns the errors of the first attempts if all have ended in one, and else "".
func (f *firstAttempts) commonError() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Contains(f.errors[:], "") {
		return ""
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(f.errors[:]))), "; ")
}

// errorOf returns the reason of an attempt's infrastructure error or verifier error, or "".
func errorOf(r *study.Result) string {
	if r.State == contracts.StateFailed && r.Cause == contracts.CauseInfrastructure {
		return cmp.Or(r.FailureReason(), "the harness failed")
	}
	return verifierErrorOf(r.Verdict)
}

func verifierErrorOf(v *study.Verdict) string {
	if v == nil || v.Status != study.VerifierError {
		return ""
	}
	return v.Reason
}
