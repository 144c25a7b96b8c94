// Package copilot reads the records of GitHub Copilot CLI: a session's events.jsonl, also under its older flat name,
// and what the program prints with --output-format json.
//
// It was checked against Copilot CLI 1.0.102 and the schema of events that comes with it, and against sessions of
// 1.0.68, 1.0.77 and 1.0.78. Those older versions save a prompt's tokens only as a total, when they exit cleanly. The
// output never has them. Neither has a price in dollars.
package copilot
