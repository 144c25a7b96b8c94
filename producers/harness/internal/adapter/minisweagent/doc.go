// Package minisweagent reads the .traj.json files of mini-swe-agent: one JSON
// document with the messages of a run, or the bare list of those messages.
//
// It was checked against files of 2.2 and 2.3, and the source of 1.14 and 2.4.
//
// The agent's one tool is the shell, so edits show only as commands. The files have
// no session id, and before version 2 no times. Retried requests leave no record.
package minisweagent
