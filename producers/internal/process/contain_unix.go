//go:build unix

package process

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// keptChild is a program that runs under a keeper: a second ebo process, which starts the program and outlives it. If ebo is
// killed, it cannot clean up, but the keeper sees the pipe between them close and kills the program.
type keptChild struct {
	keeper           *exec.Cmd
	signals, reports *os.File
	program          int
}

// report is a keeper's message. It sends one when the program has started or failed to start, and one when the program and
// its descendants have ended.
type report struct{ PID, Errno, Code, Signal int32 }

// startContained starts a program so that none of its descendants outlives it.
func startContained(cmd *exec.Cmd) (child, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	keeperSignals, signals, err1 := os.Pipe()
	reports, keeperReports, err2 := os.Pipe()
	k := &keptChild{keeper: cmd, signals: signals, reports: reports}
	path := cmd.Path
	cmd.Path = self
	cmd.Args = append([]string{keeperName, path}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{keeperSignals, keeperReports}
	// In its own session, the program neither gets the terminal's signals nor can prompt on the terminal for a password.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = errors.Join(err1, err2)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(keeperSignals, keeperReports)
	if err != nil {
		closeAll(signals, reports)
		return nil, err
	}
	var first report
	err = binary.Read(reports, binary.NativeEndian, &first)
	if err == nil && first.Errno != 0 {
		err = syscall.Errno(first.Errno)
	}
	if err != nil {
		k.release()
		return nil, &fs.PathError{Op: "exec", Path: path, Err: err}
	}
	k.program = int(first.PID)
	return k, nil
}

func (k *keptChild) pid() int { return k.program }

func (k *keptChild) signal(signal os.Signal) {
	if number, ok := signal.(syscall.Signal); ok {
		_, _ = k.signals.Write([]byte{byte(number)}) // this fails only if the keeper is gone
	}
}

func (k *keptChild) wait() status {
	defer k.release()
	var last report
	if binary.Read(k.reports, binary.NativeEndian, &last) != nil {
		// Someone killed the keeper.
		_ = syscall.Kill(-k.program, syscall.SIGKILL)
		return status{Code: -1, Signal: syscall.SIGKILL}
	}
	return status{Code: int(last.Code), Signal: syscall.Signal(last.Signal)}
}

func (k *keptChild) release() {
	closeAll(k.signals, k.reports)
	_ = k.keeper.Wait()
}
