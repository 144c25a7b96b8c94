// Package codex reads what OpenAI's Codex records: the rollouts in its sessions
// and archived_sessions folders, in the present layout and the early one without
// envelopes; the output of "codex exec --json"; and what "codex app-server" writes.
//
// It was checked against versions 0.114 to 0.177, with plain tools and in code
// mode, where the model calls tools from a script.
//
// A rollout has no trace of a request that was retried. The two streams leave
// out calls that never ran, and exec also has no prompts, times, model, diffs,
// single requests or compactions. docs/harnesses/codex.md has the whole list.
package codex
