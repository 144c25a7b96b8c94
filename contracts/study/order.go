package study

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/ebo/ebo/contracts"
)

// Order is the order in which runs are started.
type Order string

// The orders.
const (
	// Balanced goes trial by trial and task by task, and rotates which condition goes
	// first. A study that is cut short then still has whole sets to compare.
	Balanced Order = "balanced"
	// Sequential goes by task, then condition, then trial.
	Sequential Order = "sequential"
	// Shuffled depends on the seed and the ids alone.
	Shuffled Order = "seeded-shuffle"
)

// Run is one trial of a task under a condition.
type Run struct {
	Study     string `json:"study"`
	Revision  string `json:"revision"`
	Task      string `json:"task"`
	Condition string `json:"condition"`
	Trial     int    `json:"trial"`
}

// Key is the key of the run's facts.
func (r Run) Key() string {
	return contracts.DeriveID("run", r.Study, r.Revision, r.Task, r.Condition, strconv.Itoa(r.Trial))
}

// StudyName is how a command names the run's revision.
func (r Run) StudyName() string { return r.Study + "@" + r.Revision }

// Runs lists the study's runs in its order.
func (s *Study) Runs() []Run {
	type placed struct {
		Run
		place      [3]int
		shuffleKey string
	}
	var all []placed
	for t, task := range s.Tasks {
		for c, condition := range s.Conditions {
			for trial := range s.Trials {
				p := placed{Run: Run{Study: s.ID, Revision: s.Revision, Task: task.ID, Condition: condition.ID, Trial: trial + 1}}
				switch s.Order {
				case Balanced:
					p.place = [3]int{trial, t, (c + t + trial) % len(s.Conditions)}
				case Shuffled:
					p.shuffleKey = contracts.DeriveID(strconv.FormatInt(s.Seed, 10), task.ID, condition.ID, strconv.Itoa(trial))
				}
				all = append(all, p)
			}
		}
	}
	slices.SortStableFunc(all, func(x, y placed) int {
		return cmp.Or(slices.Compare(x.place[:], y.place[:]), cmp.Compare(x.shuffleKey, y.shuffleKey))
	})
	runs := make([]Run, len(all))
	for i, p := range all {
		runs[i] = p.Run
	}
	return runs
}
