package minisweagent

import (
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

func TestRecognise(t *testing.T) {
	for _, c := range []struct {
		path, head string
		want       bool
	}{
		{"", `{"info":{"mini_version":"2.3.0"},"messages":[{"cut`, true},
		{"/a.traj.json", `{"info":{"submission":"cut`, true},
		{"/chat.json", `[{"role":"system","content":"Be kind."}]`, false},
		{"/openapi.json", `{"info":{"version":"1"}}`, false},
	} {
		if got := adaptertest.Recognises(New(), c.path, c.head); got != c.want {
			t.Errorf("%s %s: recognised is %t", c.path, c.head, got)
		}
	}
}

func TestHowACallEnds(t *testing.T) {
	const (
		start       = `{"messages":[{"role":"user","content":"Go."},{"role":"assistant","extra":{"actions":[{"command":"x","tool_call_id":"c"}]}},`
		notExecuted = `{"role":"tool","tool_call_id":"c","extra":{"returncode":-1,"exception_info":"action was not executed"}},`
	)
	for rest, want := range map[string]string{
		notExecuted + `{"role":"user","extra":{"interrupt_type":"UserRejection"}}]`:                       "result c denied",
		notExecuted + `{"role":"user","extra":{"interrupt_type":"UserInterruption"}}]`:                    "result c aborted\noutcome interrupted",
		notExecuted + `{"role":"exit","extra":{"exit_status":"Submitted"}}]`:                              "result c ok\noutcome completed",
		`{"role":"tool","extra":{"returncode":-1,"raw_output":"","exception_info":"timeout"}}]`:           "result c failed",
		`{"role":"user","content":"The last command <command>x</command> timed out"}]`:                    "result c failed",
		`{"role":"user","content":"<returncode>0</returncode>"}],"info":{"exit_status":"LimitsExceeded"}`: "result c ok\noutcome stopped budget",
		`{"role":"exit","extra":{"exit_status":"Timeout","exception_str":"litellm.Timeout"}}]`:            "provider-error\noutcome failed infrastructure",
	} {
		adaptertest.MustRead(t, New(), "", start+rest+"}").Expect(t, want, contracts.KindResult, contracts.KindProviderError, contracts.KindOutcome)
	}
}

func TestResponsesAPI(t *testing.T) {
	normalized := adaptertest.MustRead(t, New(), "/runs/calc-1/calc-1.traj.json", `{"messages":[
		{"object":"response","output":[{"type":"message","content":[{"text":"Look."}]}],"usage":{"input_tokens":9},
			"extra":{"actions":[{"command":"ls","tool_call_id":"c"}]}},
		{"type":"function_call_output","call_id":"c","extra":{"returncode":0,"raw_output":"f"}},
		{"role":"user","content":"Go."},
		{"role":"user","extra":{"interrupt_type":"FormatError","response":{"usage":{"input_tokens":4}}}}]}`)
	normalized.Expect(t, "reply\ncall c shell ls\nresult c ok", contracts.KindReply, contracts.KindCall, contracts.KindResult)
	if got := normalized.OfKind(contracts.KindResponse); len(got) != 2 || got[0].Usage.Input.N != 9 || got[1].Usage.Input.N != 4 {
		t.Errorf("the responses, of which the second could not be parsed, are %+v", got)
	}
	if task := normalized.Labels()["task"]; task != "calc-1" {
		t.Errorf("the task is %q", task)
	}
}

func TestRequestsWithoutAMessageHaveUnknownTokens(t *testing.T) {
	for status, want := range map[string]int{"Submitted": 3, "APIError": 2} {
		normalized := adaptertest.MustRead(t, New(), "", `{"info":{"exit_status":"`+status+`","model_stats":{"api_calls":3}},"messages":[{"role":"assistant"}]}`)
		if got := len(normalized.OfKind(contracts.KindResponse)); got != want {
			t.Errorf("%s: %d responses, want %d", status, got, want)
		}
	}
}
