package baseline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/internal/attemptrow/rowtest"
)

func TestSamples(t *testing.T) {
	verdict := &study.Verdict{Status: study.Passed, Digest: "d", Assertions: []study.Assertion{{ID: "tests", Status: study.Passed}, {ID: "builds", Status: study.Passed}}}
	for name, c := range map[string]struct {
		attempts string
		verdict  *study.Verdict
		want     string
	}{
		"each trial is a sample": {"A task=t trial=1 output_tokens=5\nB task=t trial=2 output_tokens=7", nil, "[A] true 5 [];[B] true 7 []"},
		"the retry speaks for its run": {
			"A task=t trial=1 started=1 verified=true\nB task=t trial=1 started=2 verified=false state=failed", nil,
			"[A B] false 0 [{verified false the attempt's verdict}]",
		},
		"a running run is left out": {"A task=t state=running", nil, ""},
		"no task, no sample":        {"A output_tokens=5", nil, ""},
		"unknown is not zero":       {"A task=t output_tokens=null", nil, "[A] true unknown []"},
		"a lower bound stays apart": {"A task=t output_tokens=>=5", nil, "[A] true >=5 []"},
		"a verifier's assertions":   {"A task=t verified=true", verdict, "[A] true 0 [{builds true verifier d} {tests true verifier d}]"},
		"a label overrules them":    {"A task=t verified=false", verdict, "[A] true 0 [{verified false the attempt's verdict}]"},
	} {
		var got []string
		set := rowtest.Set(rowtest.Lines(c.attempts)...)
		err := sample(set, set, func(string) *study.Verdict { return c.verdict }, func(s *query.BaselineSample) error {
			got = append(got, fmt.Sprintf("%v %v %s %v", s.Attempts, *s.Completed, outputTokens(s), s.Evidence))
			return nil
		})
		if joined := strings.Join(got, ";"); err != nil || joined != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, joined, err, c.want)
		}
	}
}

func outputTokens(s *query.BaselineSample) string {
	if value, exact := s.Measures["output_tokens"]; exact {
		return fmt.Sprint(value)
	}
	if bound, known := s.LowerBounds["output_tokens"]; known {
		return fmt.Sprint(">=", bound)
	}
	return "unknown"
}
