package capture

// inForeground reports whether this process receives the signals from the keyboard. On Windows an interrupt has no
// other source.
func inForeground() bool { return true }
