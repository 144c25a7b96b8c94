package codex_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
)

func TestEscalationsAndDenials(t *testing.T) {
	normalized := read(t, "", header(threadID, ""),
		call("a", "exec_command", `{"cmd":"make","sandbox_permissions":"require_escalated","justification":"It needs the cache."}`),
		output("a", "exec command rejected by user"),
		call("b", "shell", `{"command":["ls"],"with_escalated_permissions":true}`),
		output("b", "approval policy is Never; reject command"),
		call("c", "exec_command", `{"cmd":"ls","sandbox_permissions":"use_default","justification":"None needed."}`),
		script("d", `await tools.exec_command({cmd: "ls"});
			await tools.exec_command({justification: "May I?", "sandbox_permissions": "require_escalated", cmd: "git push"});`),
	)
	var got []string
	for _, e := range normalized.Events() {
		if e.Kind == contracts.KindPermissionRequest || e.Status == contracts.StatusDenied {
			got = append(got, fmt.Sprintf("%s %s%s: %s", e.Call, e.Command, e.DeniedBy, e.Reason))
		}
	}
	want := []string{"a make: It needs the cache.", "a person: ", "b ls: ", "b policy: ", "d git push: May I?"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDescriptionOfThread(t *testing.T) {
	records := read(t, "",
		header(threadID, `,"cli_version":"0.1.0","git":{"branch":"shelves","repository_url":"https://ann:s3cret@example.com/stock.git"}`),
		event("thread_name_updated", `,"thread_name":"Sort the shelves"`),
	).Records
	want := contracts.Session{
		ID: threadID, Channel: "rollout", Version: "0.1.0", Branch: "shelves", Remote: "https://example.com/stock.git", Title: "Sort the shelves",
	}
	if diff := cmp.Diff(want, records[1].Session); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
