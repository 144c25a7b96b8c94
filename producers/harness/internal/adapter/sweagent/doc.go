// Package sweagent reads the .traj files of SWE-agent: one JSON document with the
// steps of a run on one task.
//
// It was checked against files of 0.x and 1.x, with text actions and with function
// calling.
//
// The files have no times, exit codes or session id, and tokens only as a total.
// If a run was retried, only the try that was chosen is read.
package sweagent
