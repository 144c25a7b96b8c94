package opencode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

func TestReasoningCountsOnce(t *testing.T) {
	for _, c := range []struct {
		version, total string
		want           int64
	}{
		{"1.19.5", "150", 50}, {"1.2.20", "170", 70}, {"1.1.0", "null", 50}, {"2.2.5", "null", 70}, {"1.19.5", "7", 70},
	} {
		counts := jsonl.As[tokens](jsonl.Raw(`{"total":` + c.total + `,"input":10,"output":50,"reasoning":20,"cache":{"read":80,"write":10}}`))
		if got := counts.usage(c.version).Output.N; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// rows writes a session's rows in short: "m ID DATA" for a message, and "p ID MESSAGE DATA" for a part. A message's id ends in its time.
func rows(text string) string {
	source := `{"table":"session","row":{"id":"ses_1","time_created":100}}` + "\n"
	for line := range strings.Lines(strings.TrimSpace(text)) {
		head, data, _ := strings.Cut(strings.TrimSpace(line), " {")
		ids := strings.Fields(head)
		message := ids[len(ids)-1]
		source += fmt.Sprintf(`{"table":%q,"row":{"id":%q,"message_id":%q,"session_id":"ses_1","time_created":%s,"data":{%s}}`+"\n",
			map[string]string{"m": "message", "p": "part"}[ids[0]], ids[1], message, message[1:], data)
	}
	return source
}

func describe(events []contracts.Event) (lines []string) {
	for _, e := range adaptertest.Counted(events) {
		fields := []string{string(e.Kind), e.Name, e.Command, string(e.Status), string(e.DeniedBy), e.Reason, string(e.State)}
		switch {
		case e.Kind == contracts.KindResponse && e.Usage.Output.Known:
			fields = append(fields, fmt.Sprint(e.Usage.Output.N))
		case e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply || e.Kind == contracts.KindInjection:
			fields = append(fields, e.Text)
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(fields, " ")), " "))
	}
	return lines
}

func TestRows(t *testing.T) {
	const asked = `m u101 {"role":"user"}
		p p1 u101 {"type":"text","text":"Go."}
		m a102 {"role":"assistant","tokens":{"input":0,"output":0}}
		p p2 a102 {"type":"step-start"}
		`
	tool := func(state string) string {
		return `p p3 a102 {"type":"tool","tool":"bash","callID":"c","state":{"input":{"command":"ls"},` + state + "}}\n"
	}
	const finished = `p p4 a102 {"type":"step-finish","reason":"tool-calls","tokens":{"output":7}}` + "\n"
	for name, c := range map[string]struct{ rows, want string }{
		"rows that change in place count once": {
			asked + tool(`"status":"pending"`) + tool(`"status":"running"`) + tool(`"status":"completed","metadata":{"exit":1}`) + finished +
				`m a102 {"role":"assistant","tokens":{"output":7}}
				m u101 {"role":"user","summary":{"diffs":[]}}
				m a103 {"role":"assistant"}
				p p5 a103 {"type":"text","text":"Do","time":{"start":103}}
				p p5 a103 {"type":"text","text":"Done.","time":{"start":103,"end":104}}
				p p6 a103 {"type":"step-finish","reason":"stop","tokens":{"output":3}}
				` + tool(`"status":"completed","metadata":{"exit":1},"time":{"compacted":200}`),
			"prompt Go., call ls, result failed, response 7, reply Done., response 3, outcome completed",
		},
		"a message with several steps has only the last one's tokens": {
			`m a102 {"role":"assistant","tokens":{"output":3}}
			` + finished + `p p5 a102 {"type":"step-finish","tokens":{"output":3}}`,
			"response 3, response 7",
		},
		"an aborted response has unknown tokens": {
			asked + tool(`"status":"error","error":"Tool execution aborted"`) + `m a102 {"role":"assistant","error":{"name":"MessageAbortedError"}}`,
			"prompt Go., response, call ls, result aborted, outcome interrupted",
		},
		"a command that the user stopped": {
			tool(`"status":"completed","output":"a\n\n<bash_metadata>\nUser aborted the command\n</bash_metadata>","metadata":{"exit":null}`),
			"call ls, result aborted",
		},
		"a refusal ends the turn": {
			asked + tool(`"status":"error","error":"Error: `+rejected+`."`) + finished,
			"prompt Go., call ls, result denied person, response 7, outcome interrupted",
		},
		"a refusal with a reason does not": {
			asked + tool(`"status":"error","error":"`+rejectedWithFeedback+`Use make."`) + finished,
			"prompt Go., call ls, result denied person Use make., response 7",
		},
		"a step with calls ends no turn": {
			asked + tool(`"status":"running"`) + strings.Replace(finished, "tool-calls", "stop", 1), "prompt Go., call ls, response 7",
		},
		"a command that the user ran is no call": {
			`m u101 {"role":"user"}
			p p1 u101 {"type":"text","synthetic":true,"text":"` + userCommandText + `"}
			m a102 {"role":"assistant"}
			` + tool(`"status":"completed"`),
			"injection user-command ls",
		},
		"a slash command's subagent takes no request": {
			`m u101 {"role":"user"}
			p p1 u101 {"type":"subtask","command":"review","prompt":"Review it."}
			m a102 {"role":"assistant","finish":"tool-calls","tokens":{"input":0,"output":0}}
			p p2 a102 {"type":"tool","tool":"task","callID":"01KAAAAAAAAAAAAAAAAAAAAAAA","state":{"status":"completed","input":{"subagent_type":"build"}}}`,
			"prompt /review, call, spawn build, return ok, result ok",
		},
		"a message is one prompt": {
			`m u101 {"role":"user"}
			p p1 u101 {"type":"file","filename":"a.png"}
			p p2 u101 {"type":"text","text":"Look."}
			p p3 u101 {"type":"text","text":"More."}`,
			"prompt Look., injection attachment More.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := describe(adaptertest.MustRead(t, New(), "", rows(c.rows)).Events())
			if diff := cmp.Diff(strings.Split(c.want, ", "), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestReplacedIDsGoByPosition(t *testing.T) {
	const call = `{"id":"REDACTED","type":"tool","tool":"read","callID":"REDACTED","state":{"status":"completed"}}`
	const message = `{"info":{"id":"REDACTED","role":"assistant","tokens":{"output":7}},"parts":[` + call + "," + call + `]}`
	export := func(slug string) adaptertest.Result {
		info := `{"id":"REDACTED","parentID":"REDACTED","slug":"` + slug + `","time":{"created":1800000000000}}`
		return adaptertest.MustRead(t, New(), "", `{"info":`+info+`,"messages":[`+message+","+message+"]}")
	}
	first, second := export("one"), export("two")
	want := slices.Repeat([]string{"response 7", "call", "result ok", "call", "result ok"}, 2)
	if diff := cmp.Diff(want, describe(first.Events())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if s := first.Records[0].Session; s.ID == second.Records[0].Session.ID || s.Parent != "" || first.Events()[0].Agent == "" {
		t.Errorf("it must be a subagent that joins nothing: %+v", s)
	}
}

func TestWhatVersion2HasCopiedCountsOnce(t *testing.T) {
	const id, state = `"toolu_01234567890123456789"`, `"state":{"status":"completed","input":{"command":"ls"},"metadata":{"exit":0}}`
	export := func(message string) string {
		return `{"info":{"id":"ses_1","time":{"created":100}},"messages":[` + message + "]}\n"
	}
	for name, c := range map[string]struct{ source, want string }{
		"exported by both": {
			export(`{"info":{"id":"a102","role":"assistant","tokens":{"output":7}},"parts":[{"id":"p1","type":"step-start"},`+
				`{"id":"p2","type":"text","text":"Look."},{"id":"p3","type":"tool","tool":"bash","callID":"c",`+state+`}]}`) +
				export(`{"id":"a102","type":"assistant","tokens":{"output":7},"content":[{"type":"text","text":"Look."},{"type":"tool","name":"bash","id":"c",`+state+`}]}`),
			"response 7, reply Look., call ls, result ok",
		},
		"stored again once the rows of version 1 are gone": {
			rows(`p p1 a102 {"type":"tool","tool":"bash","callID":`+id+","+state+"}") +
				`{"table":"session_message","row":{"id":"a102","type":"assistant","session_id":"ses_1","time_created":102,` +
				`"data":{"tokens":{"output":7},"content":[{"type":"tool","name":"bash","id":` + id + "," + state + "}]}}}\n",
			"call ls, result ok, response 7",
		},
	} {
		got, want := describe(adaptertest.MustRead(t, New(), "", c.source).Events()), strings.Split(c.want, ", ")
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestLaunchNamesTheProviderAndKeepsKeysOutOfItsFiles(t *testing.T) {
	for _, c := range []struct {
		env                 map[string]string
		model, want, config string
	}{
		{map[string]string{"ANTHROPIC_API_KEY": "secret", "ANTHROPIC_BASE_URL": "http://a/"}, "m", "anthropic/m", `"baseURL":"http://a/v1"`},
		{map[string]string{"LLM_API_KEY": "secret", "LLM_BASE_URL": "http://b/v1"}, "x/m", "endpoint/x/m", `"models":{"x/m":{}}`},
		{nil, "openrouter/x/m", "openrouter/x/m", `"openrouter":{"models":{"x/m":{}}}`},
	} {
		launch, err := adapter{}.Launch(&contracts.LaunchRequest{LaunchSettings: contracts.LaunchSettings{Model: c.model}, Env: c.env})
		if err != nil {
			t.Fatal(err)
		}
		config := string(launch.Files[len(launch.Files)-1].Content)
		if launch.Args[len(launch.Args)-1] != c.want || !strings.Contains(config, c.config) || strings.Contains(config, "secret") {
			t.Errorf("%v\n%s", launch.Args, config)
		}
	}
}
