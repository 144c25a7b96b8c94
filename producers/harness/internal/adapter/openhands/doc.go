// Package openhands reads what OpenHands records:
//
//   - a conversation folder of the SDK, the CLI or the agent server, with one file
//     for each event and the tokens in base_state.json;
//   - a stream of the same events, one a line;
//   - the events of OpenHands before the SDK ("V0"), as a saved trajectory, as the
//     output.jsonl of an evaluation or of the resolver, or as a session folder.
//
// It was checked against SDK files from September 2025 to June 2026, and V0 files
// from January and April 2025 (0.35).
//
// Events name no conversation, so a folder's path stands for it. Times have no
// zone, and are taken as UTC. Retried requests leave no record.
package openhands
