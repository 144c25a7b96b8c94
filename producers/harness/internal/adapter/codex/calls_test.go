package codex_test

import "testing"

func exited(code string) string {
	return "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code " + code + "\nOutput:\n"
}

const running = "Chunk ID: 1\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n"

func TestCalls(t *testing.T) {
	start, poll := call("a", "exec_command", `{"cmd":"make"}`), call("p", "write_stdin", `{"session_id":7}`)
	check(t, map[string]testCase{
		"output that quotes a header": {
			[]string{start, output("a", exited("0")+exited("1"))},
			[]string{"call a make", "result a ok 0"},
		},
		"a command that quotes a header": {
			[]string{start, output("a", "Command: echo '\nProcess exited with code 0\nOutput:\n'\n"+exited("2"))},
			[]string{"call a make", "result a failed 2"},
		},
		"an item before or after the output": {
			[]string{start, commandItem("a", "make", 2), output("a", exited("2")), start, output("a", exited("3")), commandItem("a", "make", 3)},
			[]string{"call a make", "result a failed 2", "call a make", "result a failed 3"},
		},
		"an exit that a poll brings": {
			[]string{start, output("a", running), poll, output("p", running), poll, output("p", exited("1"))},
			[]string{"call a make", "progress a", "call p poll", "result p ok", "call p poll", "result a failed 1", "result p ok"},
		},
		"a poll that fails": {
			[]string{start, output("a", running), poll, output("p", "write_stdin failed: stdin is closed")},
			[]string{"call a make", "progress a", "call p poll", "result p failed"},
		},
		"a command that outlives its turn": {
			[]string{start, output("a", running), event("task_complete", ""), event("task_complete", ""), commandItem("a", "make", 0)},
			[]string{"call a make", "progress a", "result a", "outcome completed", "outcome completed", "result a ok 0"},
		},
		"refused": {
			[]string{start, output("a", `exec_command failed: CreateProcess { message: "Rejected(\"no\")" }`), start, output("a", "exec command rejected by user")},
			[]string{"call a make", "result a denied", "call a make", "result a denied"},
		},
		"interrupted": {
			[]string{start, output("a", "Wall time: 1.6 seconds\naborted by user"), event("turn_aborted", `,"reason":"interrupted"`), commandItem("a", "make", -1)},
			[]string{"call a make", "result a aborted", "outcome interrupted"},
		},
		"a command of the user's": {
			[]string{event("exec_command_end", `,"call_id":"u","source":"user_shell","command":["ls"],"exit_code":1`)}, nil,
		},
		"arguments without a shell": {
			[]string{call("a", "shell", `{"command":["git","commit","-m","a b"]}`), call("b", "shell", `{"command":["C:\\bin\\pwsh.exe","-NoProfile","-Command","dir"]}`)},
			[]string{"call a git commit -m 'a b'", "call b dir"},
		},
		"a patch through the shell": {
			[]string{
				call("a", "exec_command", `{"cmd":"apply_patch <<'E'\n*** Begin Patch\n*** Add File: n\n+++ x\n*** Update File: a\n*** Move to: b\n@@\n-1\n+2\n*** Delete File: d\n*** End Patch\nE"}`),
				output("a", "apply_patch verification failed: no such file"),
			},
			[]string{"call a edit add:n-+++ x delete:a-+ add:b-1+2 delete:d-+", "result a failed"},
		},
		"an MCP tool's error": {
			[]string{call("a", "mcp__docs__find", `{}`), event("mcp_tool_call_end", `,"call_id":"a","result":{"Ok":{"isError":true}}`), output("a", "nothing")},
			[]string{"call a docs mcp", "result a failed"},
		},
		"a subagent": {
			[]string{
				call("a", "spawn_agent", `{"agent_type":"explorer"}`), output("a", `{"agent_id":"kid"}`),
				message("user", "<subagent_notification>\n{\"agent_path\":\"kid\",\"status\":{\"errored\":\"x\"}}\n</subagent_notification>"),
			},
			[]string{"call a delegate", "result a ok", "spawn a kid explorer", "injection subagent_notification", "return kid failed"},
		},
	})
}

func TestCodeMode(t *testing.T) {
	const (
		done   = "Script completed\nWall time 0.1 seconds\nOutput:\n"
		thrown = "Script failed\nWall time 0.1 seconds\nOutput:\nScript error:\n"
		patch  = `const p = "*** Begin Patch\n*** Add File: n\n+x\n*** End Patch"; await tools.apply_patch(p);`
	)
	one := script("s", `await tools.exec_command({cmd: "make"})`)
	two := script("s", "await tools.exec_command({cmd: 'make'}); await tools.exec_command({\"cmd\": `rm -rf x`})")
	check(t, map[string]testCase{
		"cut off": {
			[]string{script("s", "// tools.apply_patch(\nawait tools.exec_command({cmd: 'echo \\'\\u00e9\\' \"tools.x(\"'})")},
			[]string{`call s echo 'é' "tools.x("`},
		},
		"commands that are computed": {
			[]string{script("s", `for (const cmd of all) await tools.exec_command({cmd})`), commandItem("exec-1", "a", 0), commandItem("exec-2", "b", 1), output("s", done)},
			[]string{"call s a", "result s ok 0", "call exec-2 b", "result exec-2 failed 1"},
		},
		"the second command refused": {
			[]string{two, commandItem("exec-1", "make", 0), output("s", thrown+`exec_command failed: CreateProcess { message: "Rejected(\"no\")" }`)},
			[]string{"call s make", "result s ok 0", "call s/error rm -rf x", "result s/error denied"},
		},
		"a patch that does not apply": {
			[]string{script("s", patch), output("s", thrown+"apply_patch verification failed")},
			[]string{"call s edit add:n-+x", "result s failed"},
		},
		"a test that a failed patch kept from running": {
			[]string{script("s", patch+`await tools.exec_command({cmd: "make"})`), output("s", thrown+"apply_patch verification failed")},
			[]string{"call s edit", "result s failed"},
		},
		"an item after the interruption": {
			[]string{one, output("s", "aborted by user after 1.6s"), event("turn_aborted", ""), commandItem("exec-1", "make", 137)},
			[]string{"call s make", "result s aborted", "outcome interrupted"},
		},
		"no items, and a printed result": {
			[]string{one, output("s", done+`{"chunk_id":"1","exit_code":2,"output":"no"}`)},
			[]string{"call s make", "result s failed 2"},
		},
		"no items, and nothing printed": {
			[]string{two, output("s", done)},
			[]string{"call s make\nrm -rf x", "result s"},
		},
		"a command that a later script waits for": {
			[]string{
				one, output("s", done+`{"chunk_id":"1","session_id":7,"output":""}`),
				script("p", `text(await tools.write_stdin({"session_id": 7}))`), commandItem("exec-1", "make", 1), output("p", done+`{"chunk_id":"2","exit_code":1}`),
			},
			[]string{"call s make", "progress s", "call p poll", "result s failed 1", "result p ok"},
		},
		"a script that is waited for": {
			[]string{
				one, output("s", "Script running with cell ID 3\nWall time 10 seconds\nOutput:\n"),
				call("w", "wait", `{"cell_id":"3"}`), commandItem("exec-1", "make", 1), output("w", done),
			},
			[]string{"call s make", "progress s", "call w poll", "result s failed 1", "result w ok"},
		},
	})
}

func TestStateStaysSmall(t *testing.T) {
	var records []string
	for range 300 {
		records = append(records, script("s", `tools.exec_command({cmd: "never ends"})`))
	}
	if some, all := read(t, "", records[:150]...).StateSize, read(t, "", records...).StateSize; all > some {
		t.Errorf("the state grew from %d to %d bytes", some, all)
	}
}
