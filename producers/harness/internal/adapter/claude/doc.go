// Package claude reads what Claude Code writes: session transcripts, the files of
// their subagents in both layouts, and the output of --output-format stream-json.
//
// It was checked against versions 1.0.24 to 2.1.358.
//
// A transcript has no record of a session's end, and leaves out the tokens of
// side requests such as the one that writes a compaction's summary. A stream
// lacks the user's prompt and a subagent's replies, and gives output tokens only
// when a turn ends. docs/harnesses/claude.md lists the smaller gaps.
package claude
