package baseline

import (
	"bytes"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/query"
)

// evidenceFile gives results that no verifier of a study has, such as those of a review.
type evidenceFile struct {
	Evidence []struct {
		// A result is about an attempt, or about a task's runs, or one trial of those.
		Attempt   string `json:"attempt"`
		Task      string `json:"task"`
		Trial     string `json:"trial"`
		Criterion string `json:"criterion"`
		Status    string `json:"status"`
		Source    string `json:"source"`
	} `json:"evidence"`
}

// AddEvidence adds the results in a file to the samples. Each result must be about some sample, and none may repeat a
// criterion.
func AddEvidence(samples []*query.BaselineSample, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// A checkout may change the line ends.
	sum := query.Digest(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	var file evidenceFile
	return config.Parse(path, data, &file, func(f config.Faults) {
		if len(file.Evidence) == 0 {
			f.Add("evidence", "is required: a list of {task, trial, criterion, status, source}")
		}
		for i, e := range file.Evidence {
			in, status := f.In("evidence[%d]", i), strings.ToLower(e.Status)
			about := slices.DeleteFunc(slices.Clone(samples), func(s *query.BaselineSample) bool {
				otherTask := e.Task != "" && s.Task != e.Task
				otherTrial := e.Trial != "" && s.Trial != e.Trial
				return otherTask || otherTrial || !strings.HasPrefix(s.LatestAttempt(), strings.ToUpper(e.Attempt))
			})
			switch {
			case e.Criterion == "":
				in.Add("criterion", "is required")
			case status != "passed" && status != "failed":
				in.Add("status", "must be passed or failed")
			case e.Attempt == "" && e.Task == "":
				in.Add("", "needs a task or an attempt")
			case len(about) == 0:
				in.Add("", "is about none of the runs that were selected")
			case len(about) > 1 && e.Attempt != "":
				in.Add("attempt", "is ambiguous; give more of the id")
			default:
				for _, s := range about {
					if slices.ContainsFunc(s.Evidence, func(c query.Criterion) bool { return c.ID == e.Criterion }) {
						in.Add("criterion", "the attempt %s has a result for this already", s.LatestAttempt())
						break
					}
					source := strings.TrimSpace(e.Source + " in file " + sum)
					s.SetEvidence(append(s.Evidence, query.Criterion{ID: e.Criterion, Passed: status == "passed", Source: source}))
				}
			}
		}
	})
}
