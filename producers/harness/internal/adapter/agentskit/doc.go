// Package agentskit reads the event log that AgentsKit's verification gate keeps
// for each run, events.ndjson, and checks its hash chain.
//
// It was checked against the gate's source for schema version 1. A log has only
// hashes of prompts, arguments and results, and no model or tokens.
package agentskit
