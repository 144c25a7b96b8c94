//go:build unix

package node

import "syscall"

// detached returns the attributes that shield a process from the signals of the terminal that it was started in.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
