package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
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

// realModels names a model for each real harness.
var realModels = map[string]string{
	"claude": "claude-sonnet-4-5", "codex": "gpt-5", "pi": "anthropic/claude-sonnet-4-5", "deepseek": "deepseek-v4-flash",
	"gemini": "gemini-2.5-flash", "copilot": "claude-sonnet-4.5", "opencode": "claude-sonnet-4-5",
}

// loopbackOnly makes Node, which ignores a proxy, refuse every connection but those to loopback, and note the host in a file beside the script.
const loopbackOnly = `const net = require("net"), connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const options = [args].flat(2)[0], host = options.host ?? options.path ?? args[1];
  if (host === "127.0.0.1") return connect.apply(this, args);
  require("fs").appendFileSync(__dirname + "/outside", host + "\n");
  throw new Error("not on loopback: " + host);
};`

// withoutOutsideRequests returns the variables with which a harness's request to any other host is refused, and fails the test.
func (m *machine) withoutOutsideRequests() map[string]string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.t.Errorf("a request went to %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	m.t.Cleanup(func() {
		proxy.Close()
		if hosts, _ := os.ReadFile(filepath.Join(m.dir, "outside")); len(hosts) > 0 {
			m.t.Errorf("connections went to:\n%s", hosts)
		}
	})
	return map[string]string{
		"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "127.0.0.1",
		"NODE_OPTIONS": "--require " + m.write("loopback.cjs", []byte(loopbackOnly)),
	}
}

func (m *machine) setenv(env map[string]string) {
	for name, value := range env {
		m.env = append(m.env, name+"="+value)
	}
}

// selfContained lists the harnesses whose launchers switch off every request but those to the model.
var selfContained = []string{"copilot", "gemini", "opencode"}

// launchOnce runs one real harness on a prompt, with further fields of its condition, and returns the attempt.
func (l lab) launchOnce(server *modeltest.Server, harness, prompt, fields string) contracts.Attempt {
	l.env = append(l.env, "PATH="+modeltest.Path(l.t))
	env := server.Env(harness, modelKey)
	if slices.Contains(selfContained, harness) {
		maps.Copy(env, l.withoutOutsideRequests())
	}
	l.setenv(env)
	l.write("study.yaml", fmt.Appendf(nil, `schema: ebo.study/v1
id: s
tasks: [{id: t, prompt: %q, workspace: task, verifier: verify.sh}]
conditions: [{id: a, harness: %s, model: %s, env: [%s], %s}]`, prompt, harness, realModels[harness], strings.Join(slices.Sorted(maps.Keys(env)), ", "), fields))
	l.try("run", "study.yaml")
	return l.rows()[0]
}

func expectScriptedCounts(t *testing.T, row contracts.Attempt, calls, failures, requests int) {
	t.Helper()
	usage := modeltest.DefaultUsage
	want := map[string]int{
		contracts.ToolCalls: calls, contracts.ToolFailures: failures, contracts.ModelRequests: requests, contracts.Turns: 1,
		contracts.InputTokens: requests * usage.Input, contracts.CacheReadTokens: requests * usage.CacheRead,
		contracts.CacheWriteTokens: requests * usage.CacheWrite, contracts.OutputTokens: requests * usage.Output,
	}
	if row.Harness == "deepseek" || row.Harness == "gemini" {
		delete(want, contracts.CacheWriteTokens) // their APIs have none
	}
	if diff := cmp.Diff(want, counts(row, slices.Collect(maps.Keys(want))...)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", row.Harness, diff)
	}
}

func TestEachRealHarnessCompletesATaskWhosePromptStartsWithASlash(t *testing.T) {
	t.Parallel()
	const prompt = `/compact returns "500". Fix it.` // most of them have such a command
	steps := []modeltest.Step{
		{Say: "I will look.", Calls: []modeltest.Call{{Shell: "ls done"}}},
		{Calls: []modeltest.Call{{Shell: "touch done"}}},
		{Say: "It is there now."},
	}
	for harness := range realModels {
		t.Run(harness, func(t *testing.T) {
			l, server := newLab(t), modeltest.Serve(t, steps...)
			row := l.launchOnce(server, harness, prompt, "")
			if attemptOutcome(row) != "completed qualified true" || row.Labels[study.LabelVersion] == "" || row.Records.Unmapped > 0 {
				t.Fatal(l.run("show", row.ID, "--full"))
			}
			expectScriptedCounts(t, row, 2, 1, len(steps))
			requests := server.Requests()
			if len(requests) != len(steps) || requests[0].Key != modelKey || !strings.Contains(strings.Join(requests[0].Prompts, "\n"), prompt) {
				t.Errorf("the model was asked %d times, first with the prompts %.2000q", len(requests), requests[0].Prompts)
			}
			// A database is stored as rows, and never as a file.
			if patch := l.sourceText(row.ID, "workspace.diff"); strings.Count(patch, "diff --git") != 1 || l.sourceText(row.ID, "opencode.db") != "" {
				t.Errorf("%s\n%s", patch, l.run("sources"))
			}
			l.expectNeverStored(modelKey)
			l.expectNothingLeft()
		})
	}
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

func TestAHarnessJudgesItsOwnWordsAndNeverDropsOneUnseen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		harness, setting, word string
		want                   contracts.State
	}{
		{"codex", "effort", "persistent", contracts.StateCompleted},
		{"codex", "permission", "unheard-of", contracts.StateFailed},
		{"claude", "effort", "unheard-of", contracts.StateFailed},
		{"claude", "permission", "unheard-of", contracts.StateFailed},
		{"pi", "effort", "unheard-of", contracts.StateFailed},
		{"deepseek", "effort", "unheard-of", contracts.StateFailed},
		{"deepseek", "permission", "unheard-of", contracts.StateFailed},
		{"gemini", "permission", "unheard-of", contracts.StateFailed},
		{"copilot", "effort", "unheard-of", contracts.StateFailed},
		{"opencode", "effort", "unheard-of", contracts.StateFailed},
		{"opencode", "effort", "high", contracts.StateCompleted},
	} {
		t.Run(c.harness+" "+c.setting+" "+c.word, func(t *testing.T) {
			l := newLab(t)
			row := l.launchOnce(modeltest.Serve(t, modeltest.Step{Say: "Done."}), c.harness, "Do it.", c.setting+": "+c.word)
			reason := l.results()[0].End.Reason + l.run("events", "--kind", "outcome", "--json")
			if row.State != c.want || c.want == contracts.StateFailed && !strings.Contains(reason, c.word) {
				t.Errorf("%s: %s", row.State, reason)
			}
		})
	}
}

func TestClaudeMayStartAWorkflow(t *testing.T) {
	t.Parallel()
	const script = "export const meta = {name: 'one', description: 'Returns one.'}\nreturn 1"
	l := newLab(t)
	server := modeltest.ServeFunc(t, func(r *modeltest.Request) modeltest.Step {
		if r.Step > 0 {
			return modeltest.Step{Say: "Done."}
		}
		return modeltest.Step{Calls: []modeltest.Call{{Tool: "Workflow", Input: map[string]any{"script": script}}}}
	})
	row := l.launchOnce(server, "claude", "Use a workflow.", "")
	results := l.run("events", row.ID, "--kind", "result", "--json")
	if !strings.Contains(results, `"status":"ok"`) {
		t.Error(results)
	}
}
