// Package atif reads and writes trajectories in the Agent Trajectory Interchange Format, which
// Harbor and others write for many agents: one JSON document with a list of steps.
//
// It was checked against ATIF 1.2, 1.5 and 1.7, from OpenHands, Terminus 2,
// OpenClaw and Hermes.
//
// The format does not say how a run ended, and has no standard mark for a failed
// call. A subagent in a file of its own does not name its parent.
package atif
