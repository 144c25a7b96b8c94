//go:build unix

package process

import (
	"encoding/binary"
	"errors"
	"os"
	"syscall"
	"time"
)

// keeperName, as a process's first argument, makes it a keeper.
const keeperName = "ebo-keeper"

// A keeper runs in init, before main, so that any program that imports this package can act as one, including a test binary.
func init() {
	if len(os.Args) > 2 && os.Args[0] == keeperName {
		runKeeper(os.Args[1], os.Args[2:])
		syscall.Exit(0)
	}
}

// runKeeper starts a program, and sends its process group each signal that arrives on the signals pipe. It kills the group
// when that pipe closes.
func runKeeper(path string, args []string) {
	const signalsFD, reportsFD = 3, 4
	syscall.CloseOnExec(signalsFD)
	syscall.CloseOnExec(reportsFD)
	signals := os.NewFile(signalsFD, "signals")
	reports := os.NewFile(reportsFD, "reports")
	send := func(r report) { _ = binary.Write(reports, binary.NativeEndian, r) }

	adoptOrphans()
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true}})
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		send(report{Errno: int32(max(errno, 1))})
		return
	}
	closeAll(os.Stdin, os.Stdout, os.Stderr)
	send(report{PID: int32(pid)})
	go func() {
		signal := make([]byte, 1)
		for alive := true; alive; {
			if _, err := signals.Read(signal); err != nil {
				signal[0] = byte(syscall.SIGKILL)
				alive = false
			}
			if syscall.Kill(-pid, syscall.Signal(signal[0])) != nil {
				_ = syscall.Kill(pid, syscall.Signal(signal[0])) // it has left its own group
			}
		}
	}()
	var ws syscall.WaitStatus
	for {
		if reaped, err := syscall.Wait4(-1, &ws, 0, nil); reaped == pid || errors.Is(err, syscall.ECHILD) {
			break
		}
	}
	killDescendants(pid)
	ended := statusOf(ws)
	send(report{Code: int32(ended.Code), Signal: int32(ended.Signal)})
}

// killDescendants kills the processes that the program left running. It gives up on those that cannot be killed, such as another user's.
func killDescendants(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL)
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); {
		reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if reaped == 0 {
			// This is safe, because a child's id cannot be reused until this process has reaped the child.
			for _, orphan := range children() {
				_ = syscall.Kill(orphan, syscall.SIGKILL)
			}
			time.Sleep(time.Millisecond)
		}
	}
}
