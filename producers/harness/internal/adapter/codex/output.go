package codex

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// cellPrefix keeps the ids of running scripts apart from those of processes.
const cellPrefix = "cell "

// toolOutput is the parsed text of a call's output in a rollout. An output has no error flag.
type toolOutput struct {
	text   string
	status contracts.Status // empty if the text does not say
	exit   contracts.Count
	// runningID is the id of the process or script that the call left running.
	runningID string
	// threw is set if a script ended with an error.
	threw bool
}

func (o toolOutput) result(call string) contracts.Event {
	e := contracts.Event{Kind: contracts.KindResult, Call: call, Status: o.status, Exit: o.exit, Text: o.text}
	if e.Status == contracts.StatusDenied {
		e.DeniedBy = denierOf(e.Text)
	}
	return e
}

func (o *toolOutput) setExit(code contracts.Count) {
	o.exit = code
	if code.N != 0 {
		o.status = contracts.StatusFailed
	} else if code.Known {
		o.status = contracts.StatusOK
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// parseOutput parses a call's output. It takes the status only from the header that Codex wrote, and never from the
// tool's own text below it, which may quote such a header.
func parseOutput(text string) toolOutput {
	o := toolOutput{text: text}
	if strings.HasPrefix(text, `{"output":`) {
		early := jsonl.As[struct {
			Output   string `json:"output"`
			Metadata item   `json:"metadata"`
		}](jsonl.Raw(text))
		if early.Metadata.Exit.Known {
			o.text = early.Output
			o.setExit(early.Metadata.Exit)
		}
		return o
	}
	if strings.HasPrefix(text, "Command: ") { // the command may span any number of lines
		text = text[strings.Index(text, "\nChunk ID: ")+1:]
	}
	if !hasAnyPrefix(text, "Chunk ID: ", "Wall time", "Exit code: ", "Process ", "Script ") {
		o.status = statusOfMessage(text)
		return o
	}
	header, body, found := strings.Cut(text, "\nOutput:")
	if found {
		o.text = strings.TrimPrefix(body, "\n")
	}
	for line := range strings.SplitSeq(header, "\n") {
		last := line[strings.LastIndexByte(line, ' ')+1:]
		switch {
		case hasAnyPrefix(line, "Process exited with code ", "Exit code: "):
			code, err := strconv.ParseInt(last, 10, 64)
			o.setExit(contracts.Count{N: code, Known: err == nil})
		case strings.HasPrefix(line, "Process running with session ID "):
			o.runningID = last
		case strings.HasPrefix(line, "Script running with cell ID "):
			o.runningID = cellPrefix + last
		case line == "Script completed":
			o.readPrinted()
		case line == "Script failed":
			o.readScriptError()
		case hasAnyPrefix(line, "Script terminated", "aborted by user"):
			o.status = contracts.StatusAborted
		}
	}
	return o
}

// readPrinted reads the command results that a script printed in full. A script completes whatever the exit codes of
// its commands are, so without those results the status is unknown.
func (o *toolOutput) readPrinted() {
	o.text = strings.TrimPrefix(o.text, "\n")
	if !strings.HasPrefix(o.text, `{"chunk_id":`) {
		return
	}
	var text strings.Builder
	for line := range strings.Lines(o.text) {
		printed := jsonl.As[struct {
			Chunk   string          `json:"chunk_id"`
			Exit    contracts.Count `json:"exit_code"`
			Session jsonl.Raw       `json:"session_id"`
			Output  string          `json:"output"`
		}](jsonl.Raw(line))
		if printed.Chunk != "" {
			line = printed.Output
			o.runningID = string(printed.Session)
			if o.exit.N == 0 {
				o.setExit(printed.Exit)
			}
		}
		text.WriteString(line)
	}
	o.text = text.String()
}

func (o *toolOutput) readScriptError() {
	const mark = "Script error:\n"
	if i := strings.LastIndex(o.text, mark); i >= 0 {
		o.text = o.text[i+len(mark):]
	}
	o.threw = true
	o.status = statusOfMessage(o.text)
	if o.status == "" {
		o.status = contracts.StatusFailed
	}
}

// statusOfMessage returns the status for a message that Codex writes instead of a tool's output, or "" for any other text.
func statusOfMessage(text string) contracts.Status {
	switch {
	case text == "aborted" || strings.HasPrefix(text, "aborted by user"):
		return contracts.StatusAborted
	case hasAnyPrefix(text, "exec command rejected", "patch rejected", "approval policy is ", "user rejected MCP tool call"),
		strings.HasPrefix(text, "exec_command failed") && strings.Contains(text, `"Rejected(`),
		strings.HasPrefix(text, "`") && strings.Contains(text, "` rejected: "):
		return contracts.StatusDenied
	case hasAnyPrefix(text, "exec_command failed", "write_stdin failed", "apply_patch verification failed", "execution error: ",
		"failed in sandbox", "failed to parse function arguments", "unsupported call: ", "unsupported custom tool call: ",
		"tool call error: ", "collab spawn failed", "unable to locate image"):
		return contracts.StatusFailed
	}
	return ""
}
