package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/modeltest"
)

// realModels names a model for each real harness.
var realModels = map[string]string{
	"claude": "claude-sonnet-4-5", "codex": "gpt-5", "pi": "anthropic/claude-sonnet-4-5", "deepseek": "deepseek-v4-flash",
	"gemini": "gemini-2.5-flash",
}

// launchOnce runs one real harness on a prompt, with further fields of its condition, and returns the attempt.
func (l lab) launchOnce(server *modeltest.Server, harness, prompt, fields string) contracts.Attempt {
	l.env = append(l.env, "PATH="+modeltest.Path(l.t))
	var names []string
	for name, value := range server.Env(harness, modelKey) {
		l.env = append(l.env, name+"="+value)
		names = append(names, name)
	}
	l.write("study.yaml", fmt.Appendf(nil, "schema: ebo.study/v1\nid: s\ntasks: [{id: t, prompt: %q}]\nconditions: [{id: a, harness: %s, model: %s, env: [%s], %s}]",
		prompt, harness, realModels[harness], strings.Join(names, ", "), fields))
	l.try("run", "study.yaml")
	return l.rows()[0]
}

func TestAPromptThatStartsWithASlashReachesTheModel(t *testing.T) {
	t.Parallel()
	const prompt = "/status returns 500. Fix it."
	for harness := range realModels {
		t.Run(harness, func(t *testing.T) {
			l, server := newLab(t), modeltest.Serve(t, modeltest.Step{Say: "Done."})
			row := l.launchOnce(server, harness, prompt, "")
			asked := slices.ContainsFunc(server.Requests(), func(r *modeltest.Request) bool { return strings.Contains(strings.Join(r.Prompts, "\n"), prompt) })
			if !asked || row.State != contracts.StateCompleted || counts(row, contracts.Turns)[contracts.Turns] != 1 {
				t.Errorf("the model was asked: %v\n%s", asked, l.run("show", row.ID))
			}
		})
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
	} {
		t.Run(c.harness+" "+c.setting, func(t *testing.T) {
			l := newLab(t)
			row := l.launchOnce(modeltest.Serve(t, modeltest.Step{Say: "Done."}), c.harness, "Do it.", c.setting+": "+c.word)
			reason := l.results()[0].End.Reason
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
