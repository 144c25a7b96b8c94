package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/modeltest"
)

// loopbackOnly makes Node refuse every connection but those to loopback, and note the host in a file beside the script.
const loopbackOnly = `const net = require("net"), connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const options = [args].flat(2)[0], host = options.host ?? options.path ?? args[1];
  if (host === "127.0.0.1") return connect.apply(this, args);
  require("fs").appendFileSync(__dirname + "/outside", host + "\n");
  throw new Error("not on loopback: " + host);
};`

func TestGeminiCompletesAVerifiedTask(t *testing.T) {
	t.Parallel()
	const prompt = "Make the file."
	steps := []modeltest.Step{
		{Say: "I will look.", Calls: []modeltest.Call{{Shell: "ls done"}, {Tool: "read_file", Input: map[string]any{"file_path": "notes.txt"}}}},
		{Calls: []modeltest.Call{{Tool: "write_file", Input: map[string]any{"file_path": "done", "content": "yes\n"}}}},
		{Say: "It is there."},
	}
	l, server := newLab(t), modeltest.Serve(t, steps...)
	l.env = append(l.env, "PATH="+modeltest.Path(t), "NODE_OPTIONS=--require "+l.write("loopback.cjs", []byte(loopbackOnly)))
	for name, value := range server.Env("gemini", modelKey) {
		l.env = append(l.env, name+"="+value)
	}
	l.write("study.yaml", fmt.Appendf(nil, `schema: ebo.study/v1
id: s
tasks: [{id: t, prompt: %q, workspace: task, verifier: verify.sh}]
conditions: [{id: a, harness: gemini, model: gemini-2.5-flash, env: [GEMINI_API_KEY, GOOGLE_GEMINI_BASE_URL, NODE_OPTIONS]}]`, prompt))
	l.runStudy()

	row, n, usage := l.rows()[0], len(steps), modeltest.DefaultUsage
	want := map[string]int{
		contracts.ToolCalls: 3, contracts.ToolFailures: 1, contracts.ModelRequests: n, contracts.Turns: 1,
		contracts.InputTokens: n * usage.Input, contracts.CacheReadTokens: n * usage.CacheRead, contracts.OutputTokens: n * usage.Output,
	}
	diff := cmp.Diff(want, counts(row, slices.Collect(maps.Keys(want))...))
	if diff != "" || attemptOutcome(row) != "completed qualified true" || row.Labels[study.LabelVersion] == "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, l.run("show", row.ID, "--full"))
	}
	requests := server.Requests()
	if len(requests) != n || requests[0].Key != modelKey || !strings.Contains(strings.Join(requests[0].Prompts, "\n"), prompt) {
		t.Errorf("the model was asked %d times, first with the prompts %.2000q", len(requests), requests[0].Prompts)
	}
	if hosts, _ := os.ReadFile(filepath.Join(l.dir, "outside")); len(hosts) > 0 {
		t.Errorf("Gemini CLI tried to reach:\n%s", hosts)
	}
	l.expectNeverStored(modelKey)
	l.expectNothingLeft()
}

func TestGeminiFailsIfItsProviderDoes(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t, modeltest.Step{Say: "I will look.", Calls: []modeltest.Call{{Shell: "ls"}}}, modeltest.Step{Status: http.StatusBadRequest})
	l := newLab(t)
	row := l.launchOnce(server, "gemini", "Do it.", "")
	if row.State != contracts.StateFailed || row.Cause != contracts.CauseInfrastructure {
		t.Error(l.run("show", row.ID, "--full"))
	}
}
