// Package cursor reads what Cursor's agent writes: the output of its command line
// with --output-format stream-json, and the transcripts under agent-transcripts.
//
// Neither names a version. It was checked against files from October 2025 to
// August 2026.
//
// A stream has tokens only as a total, and only in builds after February 2026. A
// transcript has no results, tokens or model, and only its path names the
// session. Neither shows model requests or compactions.
package cursor
