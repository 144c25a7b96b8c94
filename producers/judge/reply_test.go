package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/producers/judge/internal/evidence"
	"github.com/ebo/ebo/producers/modeltest"
	"github.com/ebo/ebo/streams"
)

func TestWhatCountsAsAReply(t *testing.T) {
	row := &contracts.Attempt{}
	shown, err := evidence.Build(row, nil, evidence.NewScrubber(row), rows(fakeViews{}.events()...), evidence.MinBytes)
	logtest.Check(t, err)
	good := proposal(replyID)
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for want, replies := range map[string][]string{
		"proposed": {
			good, "\uFEFF" + good + "\r\n", "```json\n" + good + "\n```", "<think>{}</think>\n" + good, with("adverse", "Mixed"),
			with("{", `{"confidence":0.9,`), with(`["`, `["`+replyID+`","`),
		},
		"abstained": {with("adverse", "abstain"), `{"assessment":"abstain","citations":null}`},
		"citation":  {proposal(""), proposal(replyID[:12]), with(`"]`, `","`+contracts.DeriveID("elsewhere")+`"]`)},
		"incomplete": {
			"{}", with("adverse", "good"), with("adverse", "unflagged"), with(`"`+replyID+`"`, ""), with("Nothing was run.", " "), with("alternative", "other"),
		},
		"malformed": {
			"", "null", "[" + good + "]", good + good, "The log says " + good, with("{", `{"assessment":"constructive",`), with("run", "\xff"),
			with(`["`+replyID+`"]`, `"`+replyID+`"`), with("run", strings.Repeat("é", maxReply)), with(`["`, `["`+strings.Repeat(replyID+`","`, maxCitations)),
		},
	} {
		for _, reply := range replies {
			var j contracts.Judgment
			applyAnswer(&j, contracts.Answer{Text: reply}, shown)
			if got := cmp.Or(string(j.Failure), string(j.Outcome)); got != want || (len(j.Evidence) == 1) != (want == "proposed") || len(j.Reply) > maxReply {
				t.Errorf("%.120q is %s with %d citations, want %s", reply, got, len(j.Evidence), want)
			}
		}
	}
}

func TestUnexpectedResponses(t *testing.T) {
	t.Parallel()
	log := logtest.Start(t).Log()
	for _, c := range []struct {
		backend string
		status  int
		body    string
		want    contracts.Failure
		problem string
	}{
		{"openai", 200, `{"choices":[{"finish_reason":"stop","message":{"content":null,"refusal":"No."}}]}`, contracts.FailureRefusal, "declined"},
		{"openai", 200, `{"error":{"message":"no capacity"}}`, contracts.FailureProvider, "no capacity"},
		{"openai", 401, `{"error":{"message":"wrong key ` + key + `"}}`, contracts.FailureSetup, "wrong key [secret]"},
		{"openai", 404, `{"error":"model not found"}`, contracts.FailureSetup, "status 404: model not found"},
		{"anthropic", 200, `<html>Please sign in`, contracts.FailureProvider, "not JSON: <html>"},
		{"anthropic", 413, "too large\xff", contracts.FailureProvider, "status 413: too large"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		j := judgeOne(t, log, jobFor(t, c.backend, &modeltest.Server{URL: server.URL}), "")
		server.Close()
		if kept, _ := streams.Encode(j); j.Failure != c.want || !strings.Contains(j.Problem, c.problem) || strings.Contains(string(kept), key) || j.EstimatedUSD != nil {
			t.Errorf("%s gave %s", c.body, kept)
		}
	}
}
