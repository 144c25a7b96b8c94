package node

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached returns the attributes that separate a process from the console that it was started in.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
