// Package gemini reads the records of Gemini CLI: its session files, as one JSON document or as lines, and what it prints
// with --output-format stream-json or json.
//
// It was checked against Gemini CLI 0.24.0 and 0.72.0, and against sessions from January, June and July 2026. No record names the
// version. A session file lacks the requests that choose a model, compress the history or search the web. The stream lacks
// the exit codes of commands.
package gemini
