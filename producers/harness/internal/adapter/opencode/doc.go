// Package opencode reads the records of OpenCode: the rows of its SQLite database, its exports, and
// what 'opencode run --format=json' prints. All three hold the same messages and parts.
//
// It was checked against 1.19.5 and 2.2.5, and against exports of 1.2 and 1.17. It does not read the JSON
// files that versions before 1.2 kept. No record shows the request that gives a session its title.
package opencode
