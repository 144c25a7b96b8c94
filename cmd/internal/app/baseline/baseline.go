// Package baseline keeps what some runs achieved in a file, and checks later runs against it.
// The file stands alone, so that it can be committed and used where the log is new, as in CI.
//
// A sample is one run. Its replicas are further samples, and its retries are not: the run's
// latest attempt gives its result, however that attempt ended.
package baseline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/sheet"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Schema names the format of a baseline's file.
const Schema = "ebo.baseline/v1"

// Baseline holds the samples that later runs are checked against.
type Baseline struct {
	Schema  string                  `json:"schema"`
	Samples []*query.BaselineSample `json:"samples"`
}

// Load reads a baseline. With create, a file that does not exist is an empty one.
func Load(path string, create bool) (*Baseline, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && create {
		return &Baseline{Schema: Schema}, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w; 'ebo baseline record' makes a baseline", err)
	}
	defer func() { _ = file.Close() }()
	text, err := sheet.Text(path, file)
	if err != nil {
		return nil, err
	}
	b := &Baseline{}
	if err := json.Unmarshal([]byte(text), b); err != nil || b.Schema != Schema {
		return nil, fmt.Errorf("%s is not a baseline (%s): %w", path, Schema, cmp.Or(err, errors.New("it names another schema, or none")))
	}
	seen := map[string]bool{}
	for i, s := range b.Samples {
		switch {
		case s == nil || s.Task == "" || len(s.Attempts) == 0:
			return nil, fmt.Errorf("%s: sample %d lacks its task or its attempts; record the baseline again", path, i+1)
		case s.EvidenceDigest != query.DigestOf(s.Evidence) || !equalBools(s.Accepted, query.Accepted(s.Evidence)):
			return nil, fmt.Errorf("%s: the evidence of sample %d, of the task %q, has changed since it was recorded; record the baseline again", path, i+1, s.Task)
		case seen[s.Attempts[0]]:
			return nil, fmt.Errorf("%s: sample %d repeats the run of the attempt %s; remove it", path, i+1, s.Attempts[0])
		}
		seen[s.Attempts[0]] = true
	}
	return b, nil
}

func equalBools(x, y *bool) bool { return x == nil && y == nil || x != nil && y != nil && *x == *y }

// containsFunc returns a function that reports whether a sample shares an attempt with one of the baseline's.
func (b *Baseline) containsFunc() func(*query.BaselineSample) bool {
	recorded := map[string]bool{}
	for _, s := range b.Samples {
		for _, id := range s.Attempts {
			recorded[id] = true
		}
	}
	return func(s *query.BaselineSample) bool {
		return slices.ContainsFunc(s.Attempts, func(id string) bool { return recorded[id] })
	}
}

// Record adds samples. It adds none if one of them is already there, or is not a replica of its task's other samples.
func (b *Baseline) Record(samples []*query.BaselineSample) error {
	if len(samples) == 0 {
		return errors.New("no attempt that passes the filters has a task; 'ebo label' gives attempts their task and trial")
	}
	if i := slices.IndexFunc(samples, b.containsFunc()); i >= 0 {
		return fmt.Errorf("the run of the attempt %s is in the baseline already, so nothing was recorded; select only new runs, or start a new file",
			samples[i].LatestAttempt())
	}
	all := slices.Concat(b.Samples, samples)
	slices.SortStableFunc(all, func(x, y *query.BaselineSample) int { return strings.Compare(x.Task, y.Task) })
	for _, task := range byTask(all) {
		if reason := task.whyNotReplicas(); reason != "" {
			return fmt.Errorf("the runs of the task %q %s, so nothing was recorded", task[0].Task, reason)
		}
	}
	b.Samples = all
	return nil
}

// Bytes returns the baseline as it is written to its file.
func (b *Baseline) Bytes() ([]byte, error) {
	data, err := streams.Encode(b)
	if err == nil {
		err = (*jsontext.Value)(&data).Indent(jsontext.WithIndent("  "))
	}
	return append(data, '\n'), err
}

// replicas are the samples of one task.
type replicas []*query.BaselineSample

// byTask returns the samples of each task, in the order in which the tasks first come.
func byTask(samples []*query.BaselineSample) (tasks []replicas) {
	index := map[string]int{}
	for _, s := range samples {
		if _, seen := index[s.Task]; !seen {
			index[s.Task] = len(tasks)
			tasks = append(tasks, nil)
		}
		tasks[index[s.Task]] = append(tasks[index[s.Task]], s)
	}
	return tasks
}

// whyNotReplicas says why the samples are not replicas of each other, or returns "".
func (r replicas) whyNotReplicas() string {
	criteria := r.criteria()
	for _, s := range r {
		switch {
		case s.TaskRevision != r[0].TaskRevision:
			return "are of different revisions of it; choose one with --where task_revision=…"
		case s.Setup != r[0].Setup:
			return fmt.Sprintf("are of different setups (%s, and %s); choose one with --where", r[0].Setup, s.Setup)
		case s.Accepted != nil && *s.Accepted && len(s.Evidence) < len(criteria):
			return fmt.Sprintf("are checked for %s, and the attempt %s is accepted without evidence for each", strings.Join(criteria, ", "), s.LatestAttempt())
		}
	}
	return ""
}

// criteria lists the criteria that the accepted samples were checked for. A verifier may stop at the first criterion that
// fails, so the other samples do not show which are required.
func (r replicas) criteria() (ids []string) {
	for _, s := range r {
		for _, c := range s.Evidence {
			if *s.Accepted {
				ids = append(ids, c.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
