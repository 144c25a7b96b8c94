package demo

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ebo/ebo/streams"
)

type object = map[string]any

// session writes a synthetic transcript, in Claude Code's format or in Pi's.
type session struct {
	harness, id, model, dir string
	random                  *rand.Rand
	started, clock          time.Time
	text                    bytes.Buffer

	records int
	// agent is the subagent at work, if any. context is the size of the current agent's context, in tokens.
	agent   string
	context int
}

func newSession(harness, model, project string, number int, started time.Time) *session {
	s := &session{
		harness: harness, id: fmt.Sprintf("made-up-%03d", number), model: model, dir: "/home/dev/" + project,
		random: rand.New(rand.NewPCG(uint64(number), 7)), started: started, clock: started, context: 14_000,
	}
	if harness == "pi" {
		s.write(object{"type": "session", "version": 3, "id": s.id, "cwd": s.dir})
	}
	return s
}

func (s *session) write(record object) {
	s.records++
	s.clock = s.clock.Add(time.Duration(1+s.random.IntN(9)) * time.Second)
	id := fmt.Sprint(s.id, "-", s.records)
	record["timestamp"] = s.clock.Format(time.RFC3339)
	if s.harness == "claude" {
		record["sessionId"] = s.id
		record["uuid"] = id
		record["parentUuid"] = nil
		record["cwd"] = s.dir
		record["version"] = "2.1.0"
	} else if record["id"] == nil {
		record["id"], record["parentId"] = id, nil
	}
	if s.agent != "" {
		record["isSidechain"], record["agentId"] = true, s.agent
	}
	line, _ := streams.Encode(record) // it holds only strings and numbers
	s.text.Write(append(line, '\n'))
}

func (s *session) message(role string, message, record object) {
	message["role"], record["message"] = role, message
	record["type"] = role
	if s.harness == "pi" {
		record["type"] = "message"
	}
	s.write(record)
}

func (s *session) prompt(text string) {
	s.message("user", object{"content": []object{{"type": "text", "text": text}}}, object{})
}

func (s *session) respond(content object, last bool) {
	input := 4 + s.random.IntN(40)
	written := 400 + s.random.IntN(3200)
	output := 60 + s.random.IntN(700)
	id := fmt.Sprint("msg-", s.id, "-", s.records)
	message := object{"model": s.model, "content": []object{content}}
	if s.harness == "pi" {
		message["responseId"] = id
		message["stopReason"] = map[bool]string{true: "stop", false: "toolUse"}[last]
		message["usage"] = object{"input": input, "cacheRead": s.context, "cacheWrite": written, "output": output}
	} else {
		message["id"] = id
		message["stop_reason"] = map[bool]string{true: "end_turn", false: "tool_use"}[last]
		message["usage"] = object{
			"input_tokens": input, "cache_read_input_tokens": s.context, "cache_creation_input_tokens": written, "output_tokens": output,
		}
	}
	s.context += written
	s.message("assistant", message, object{})
}

func (s *session) say(text string)    { s.respond(object{"type": "text", "text": text}, false) }
func (s *session) finish(text string) { s.respond(object{"type": "text", "text": text}, true) }

// call starts a call, and returns the function that ends it.
func (s *session) call(tool string, input object) func(output string, failed bool, record object) {
	id := fmt.Sprint("call-", s.id, "-", s.records)
	if s.harness == "pi" {
		tool = strings.ToLower(tool)
		s.respond(object{"type": "toolCall", "id": id, "name": tool, "arguments": input}, false)
		return func(output string, failed bool, _ object) {
			content := []object{{"type": "text", "text": output}}
			s.message("toolResult", object{"toolCallId": id, "toolName": tool, "isError": failed, "content": content}, object{})
		}
	}
	s.respond(object{"type": "tool_use", "id": id, "name": tool, "input": input}, false)
	return func(output string, failed bool, record object) {
		s.message("user", object{"content": []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}}}, record)
	}
}

func (s *session) shell(command, output string, failed bool) {
	s.call("Bash", object{"command": command})(output, failed, object{})
}

func (s *session) read(path, content string, failed bool) {
	s.call("Read", object{map[string]string{"claude": "file_path", "pi": "path"}[s.harness]: path})(content, failed, object{})
}

func (s *session) search(pattern, found string) {
	s.call("Grep", object{"pattern": pattern})(found, false, object{})
}

func (s *session) edit(path, before, after string) {
	input := object{"file_path": path, "old_string": before, "new_string": after}
	if s.harness == "pi" {
		input = object{"path": path, "edits": []object{{"oldText": before, "newText": after}}}
	}
	s.call("Edit", input)("Updated "+path+".", false, object{})
}

// delegate runs work as a subagent. Only Claude Code's format has subagents.
func (s *session) delegate(task, answer string, work func()) {
	end := s.call("Task", object{"subagent_type": "Explore", "prompt": task})
	agent := fmt.Sprint("explore-", s.records)
	context := s.context
	s.agent, s.context = agent, 9_000
	s.prompt(task)
	work()
	s.finish(answer)
	s.agent, s.context = "", context
	end(answer, false, object{"toolUseResult": object{"status": "completed", "agentId": agent, "agentType": "Explore"}})
}

// compact records a compaction of the context. Only Claude Code's format is supported.
func (s *session) compact() {
	s.write(object{"type": "system", "subtype": "compact_boundary", "compactMetadata": object{"trigger": "auto", "preTokens": s.context}})
	s.context = 22_000
}
