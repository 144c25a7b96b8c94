// Package pi reads the records of the Pi coding agent: its session files, in all
// three layouts, and what it prints in JSON mode.
//
// It was checked against Pi 1.10.0, and against sessions from November 2025 and
// May 2026. Neither channel names Pi's version, or says that the process was killed.
// A call that an extension refused reads as failed if the extension gave a reason.
package pi
