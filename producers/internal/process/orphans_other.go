//go:build unix && !linux

package process

import "os"

func executable() (string, error) { return os.Executable() }

// On these systems orphans go to the init process, so only the process group can be killed.
func adoptOrphans() {}

func children() []int { return nil }
