// Package judge has a model, or any program, assess attempts by a rubric.
//
// A judge sees a bounded and blinded package of evidence, and must cite from it. Each
// reply goes into the log unchanged, whether or not it is valid, so no question has to be
// asked twice and a replay sends nothing.
package judge

import (
	"cmp"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/judge/internal/backend"
	"github.com/ebo/ebo/producers/judge/internal/evidence"
	"github.com/ebo/ebo/streams"
)

// Settings choose a backend and its model.
type Settings = backend.Settings

// Job is what to judge, and within which bounds.
type Job struct {
	Settings
	Rubric          contracts.Rubric
	Filter          contracts.Filter
	MaxPackageBytes int
	// Repeat asks again about attempts that the same evaluator has already judged.
	Repeat bool
	// Parallel bounds the questions in flight. Limit, if set, bounds the total number of questions.
	Parallel, Limit int
	// MaxUSD caps the estimated spending. If nil, it is [DefaultMaxUSD].
	MaxUSD *float64
}

// DefaultMaxUSD is the cap of a job that names none.
const DefaultMaxUSD = 10

const maxParallel = 64

// DefaultJob returns a job with the default bounds.
func DefaultJob() Job {
	return Job{Settings: Settings{MaxOutputTokens: 8192, Timeout: 5 * time.Minute}, MaxPackageBytes: 96 << 10, Parallel: 4}
}

// Backends lists the names that a job's Backend may have.
func Backends(harnesses []contracts.Asker) []string { return backend.Names(harnesses) }

// Judge is one rubric with one evaluator.
type Judge struct {
	Evaluator contracts.Evaluator
	// Instructions are what every question starts with.
	Instructions string

	job     Job
	backend *backend.Backend
}

// New checks a job. It sends nothing, and needs no credentials.
func New(job Job, harnesses []contracts.Asker) (*Judge, error) {
	switch {
	case job.MaxPackageBytes < evidence.MinBytes || job.MaxPackageBytes > evidence.MaxBytes:
		return nil, contracts.Usagef("--max-package-bytes is from %d to %d", evidence.MinBytes, evidence.MaxBytes)
	case job.Parallel < 1 || job.Parallel > maxParallel:
		return nil, contracts.Usagef("--parallel is from 1 to %d", maxParallel)
	case job.MaxOutputTokens < 1 || job.Timeout <= 0:
		return nil, contracts.Usagef("--max-output-tokens and --timeout must be above zero")
	case job.Limit < 0 || job.MaxUSD != nil && !(*job.MaxUSD >= 0):
		return nil, contracts.Usagef("--limit and --max-usd cannot be negative")
	}
	b, err := backend.Open(job.Settings, harnesses)
	if err != nil {
		return nil, err
	}
	j := &Judge{Evaluator: b.Evaluator, Instructions: instructions(job.Rubric), job: job, backend: b}
	j.Evaluator.MaxPackageBytes = job.MaxPackageBytes
	identity, err := streams.Encode([]any{j.Evaluator, job.Rubric})
	j.Evaluator.ID = job.Backend + "/" + cmp.Or(job.Model, j.Evaluator.Program) + "@" + digest(identity, []byte(j.Instructions))[:8]
	return j, err
}

// Ready returns an error if this machine lacks something that sending questions needs, such as a key or a program.
func (j *Judge) Ready() error { return j.backend.NotReady }

func (j *Judge) author() contracts.Author {
	return contracts.Author{Rubric: j.job.Rubric.ID, RubricVersion: j.job.Rubric.Version, Evaluator: j.Evaluator.ID}
}
