package baseline

import (
	"github.com/ebo/ebo/contracts/query"
)

// Recorded sums up the samples that were added to a baseline.
type Recorded struct {
	Path    string `json:"path"`
	Samples int    `json:"samples"`
	Tasks   int    `json:"tasks"`
	// Retries counts the further attempts of those runs, and Unverified the runs without evidence.
	Retries    int `json:"retries"`
	Unverified int `json:"unverified"`
	// Total counts the samples that the baseline now has.
	Total int `json:"total"`
}

// NewRecorded sums up the samples that were added to the baseline at a path.
func NewRecorded(path string, added []*query.BaselineSample, b *Baseline) Recorded {
	r := Recorded{Path: path, Samples: len(added), Total: len(b.Samples)}
	tasks := map[string]bool{}
	for _, s := range added {
		tasks[s.Task] = true
		r.Retries += len(s.Attempts) - 1
		if s.Accepted == nil {
			r.Unverified++
		}
	}
	r.Tasks = len(tasks)
	return r
}
