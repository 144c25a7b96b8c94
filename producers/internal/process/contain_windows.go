package process

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job is a program in a job object. All processes of a job end when its handle is closed, which also happens if ebo is killed.
type job struct {
	plainChild
	handle windows.Handle
}

func startContained(cmd *exec.Cmd) (child, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = windows.CloseHandle(handle)
		return nil, err
	}
	// This fails for a program that has ended already.
	_ = cmd.Process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(handle, windows.Handle(process)) })
	return job{plainChild{cmd}, handle}, nil
}

func (j job) signal(os.Signal) { _ = j.cmd.Process.Kill() }

func (j job) wait() status {
	defer func() { _ = windows.CloseHandle(j.handle) }()
	return j.plainChild.wait()
}
