package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/modeltest"
)

func TestRealCopilotCompletesAVerifiedTask(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.env = append(l.env, "PATH="+modeltest.Path(t))
	steps := []modeltest.Step{
		{Say: "I will look.", Calls: []modeltest.Call{{Shell: "test -f done"}}},
		{Calls: []modeltest.Call{{Shell: "touch done"}}},
		{Say: "It is there now."},
	}
	server := modeltest.Serve(t, steps...)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("Copilot tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	env := server.Env("copilot", modelKey)
	maps.Copy(env, map[string]string{"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "127.0.0.1"})
	for name, value := range env {
		l.env = append(l.env, name+"="+value)
	}
	const prompt = "/compact needs a file named done." // the name of one of Copilot's commands
	l.write("study.yaml", fmt.Appendf(nil, `
schema: ebo.study/v1
id: s
tasks: [{id: t, prompt: %q, workspace: task, verifier: verify.sh}]
conditions: [{id: c, harness: copilot, model: claude-sonnet-4.5, env: [%s]}]
`, prompt, strings.Join(slices.Sorted(maps.Keys(env)), ", ")))

	if status := l.runStudy(); status.Passed != 1 {
		t.Fatal(l.run("studies", "s", "--runs"))
	}
	n, usage, row := len(steps), modeltest.DefaultUsage, l.rows()[0]
	want := map[string]int{
		contracts.ToolCalls: 2, contracts.ToolFailures: 1, contracts.ModelRequests: n, contracts.Turns: 1,
		contracts.InputTokens: n * usage.Input, contracts.CacheReadTokens: n * usage.CacheRead,
		contracts.CacheWriteTokens: n * usage.CacheWrite, contracts.OutputTokens: n * usage.Output,
	}
	diff := cmp.Diff(want, counts(row, slices.Collect(maps.Keys(want))...))
	if diff != "" || attemptOutcome(row) != "completed qualified true" || row.Labels[study.LabelVersion] != *row.Version || row.Records.Unmapped > 0 {
		t.Errorf("(-want +got):\n%s\n%s", diff, l.run("show", row.ID))
	}
	requests := server.Requests()
	if len(requests) != n || requests[0].Key != modelKey || !strings.Contains(strings.Join(requests[0].Prompts, "\n"), prompt) {
		t.Errorf("the model was asked %d times, want %d times with the key and the prompt", len(requests), n)
	}
	l.expectNeverStored(modelKey)
	l.expectNothingLeft()
}
