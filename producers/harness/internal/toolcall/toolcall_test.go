package toolcall

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

func TestEvent(t *testing.T) {
	type event = contracts.Event
	edit := func(op contracts.Op, removed, added string) event {
		return event{Action: contracts.ActionEdit, Path: "f", Changes: []contracts.Change{{Path: "f", Op: op, Removed: removed, Added: added}}}
	}
	for _, c := range []struct {
		tool, input string
		want        event
	}{
		{"Bash", `{"command":"ls"}`, event{Action: contracts.ActionShell, Command: "ls"}},
		{"shell", `{"command":["/bin/bash","-lc","ls | wc"]}`, event{Action: contracts.ActionShell, Command: "ls | wc"}},
		{"shell", `{"command":["grep","a b"]}`, event{Action: contracts.ActionShell, Command: "grep 'a b'"}},
		{"bash_command", `{"keystrokes":"ls\n"}`, event{Action: contracts.ActionShell, Command: "ls"}},
		{"terminal", `{"command":"C-c","is_input":"true"}`, event{Action: contracts.ActionPoll}},
		{"terminal", `{"command":""}`, event{Action: contracts.ActionPoll}},
		{"exec", `{"code":"1"}`, event{Action: contracts.ActionOther}},
		{"file_editor", `{"command":"view","path":"f"}`, event{Action: contracts.ActionRead, Path: "f"}},
		{"file_editor", `{"command":"create","path":"f","file_text":"x"}`, edit(contracts.OpAdd, "", "x")},
		{"edit", `{"command":"insert","path":"f","new_str":"x","content":""}`, edit(contracts.OpUpdate, "", "x")},
		{"Edit", `{"file_path":"f","old_string":"k\na","new_string":"k\nb"}`, edit(contracts.OpUpdate, "a", "b")},
		{"edit", `{"path":"f","edits":[{"oldText":"a","newText":"b"}]}`, edit(contracts.OpUpdate, "a", "b")},
		{"write", `{"path":"f","content":"x"}`, edit(contracts.OpWrite, "", "x")},
		{"apply_patch", `{"input":"*** Begin Patch\n*** Delete File: f\n*** End Patch"}`,
			event{Action: contracts.ActionEdit, Changes: []contracts.Change{{Path: "f", Op: contracts.OpDelete}}}},
		{"mcp__docs__find", `{}`, event{Action: contracts.ActionMCP, Server: "docs"}},
		{"check", `["fast"]`, event{Action: contracts.ActionOther}},
	} {
		c.want.Kind, c.want.Call, c.want.Tool, c.want.Input = contracts.KindCall, "1", c.tool, []byte(c.input)
		if diff := cmp.Diff(c.want, Event("1", c.tool, jsonl.Raw(c.input))); diff != "" {
			t.Errorf("%s %s (-want +got):\n%s", c.tool, c.input, diff)
		}
	}
}
