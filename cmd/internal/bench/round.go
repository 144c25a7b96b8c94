//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	ccusageRun   = "ccusage"
	coldImport   = "cold import, until all views are current"
	idleImport   = "import with nothing new"
	report       = "report"
	insights     = "insights"
	search       = "search"
	rareSearch   = "search for a rare phrase"
	ripgrepRun   = "rg -i -F for that phrase"
	searchShare  = "search for a rare phrase, beside rg"
	replay       = "replay"
	replayShare  = "replay, beside the cold import"
	timeGrowth   = "time for ten times the input"
	memoryGrowth = "peak memory for ten times the input"
	importerCPU  = "CPU of the importer in the cold import"
	nodeCPU      = "CPU of the node in the cold import"
	memory       = "peak memory of node and importer"
	disk         = "log and views"
)

type bench struct {
	ebo, ccusage, folder, larger string
	input                        int64
	samples                      map[string][]float64
	// harness, unless it is empty, is the only one whose files are measured.
	harness string
	// ripgrep searches the folder for phrase, as ebo does its log.
	ripgrep, phrase string
	// home is the round's own folder.
	home string
}

// round measures each part once, with a new data folder.
func (b *bench) round(parts ...func() error) (err error) {
	if b.home, err = os.MkdirTemp("", "ebo-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.home)) }()
	for _, part := range parts {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) runCcusage() error {
	if b.ccusage == "" {
		return nil
	}
	// ccusage reads the subfolder "projects" of the folder that it is given.
	if err := os.Symlink(b.folder, filepath.Join(b.home, "projects")); err != nil {
		return err
	}
	var output bytes.Buffer
	cmd := b.command(b.ccusage, "claude", "daily", "--json", "--offline")
	cmd.Env = append(cmd.Env, "CLAUDE_CONFIG_DIR="+b.home)
	cmd.Stdout = &output
	took, err := timed(cmd)
	if err != nil {
		return err
	}
	var parsed struct {
		Daily []any `json:"daily"`
	}
	if json.Unmarshal(output.Bytes(), &parsed) != nil || len(parsed.Daily) == 0 {
		fmt.Println("ccusage finds no Claude Code session here, so times are not compared.")
		b.ccusage = ""
		return nil
	}
	b.recordTime(ccusageRun, took)
	return nil
}

// coldRun measures the first import, including the node's start.
func (b *bench) coldRun() error {
	began := time.Now()
	importer := b.command(b.ebo, "import", b.folder)
	node, err := b.withNode(func() error {
		_, err := timed(importer)
		b.recordTime(coldImport, time.Since(began))
		return err
	})
	if err != nil {
		return err
	}
	b.recordTime(importerCPU, importer.ProcessState.UserTime()+importer.ProcessState.SystemTime())
	b.recordTime(nodeCPU, node.UserTime()+node.SystemTime())
	b.record(memory, peakMiB(node)+peakMiB(importer.ProcessState))
	stored, err := sizeOf(filepath.Join(b.home, "data"))
	b.record(disk, float64(stored)/float64(b.input))
	return err
}

// warmRun measures the commands that run on an existing log.
func (b *bench) warmRun() error {
	_, err := b.withNode(func() error {
		for _, step := range [][]string{
			{idleImport, "import", b.folder}, {report, "report"}, {insights, "insights"}, {search, "search", "pytest"}, {replay, "replay"},
		} {
			took, err := timed(b.command(b.ebo, step[1:]...))
			if err != nil {
				return err
			}
			b.recordTime(step[0], took)
		}
		round := len(b.samples[replay]) - 1
		b.record(replayShare, b.samples[replay][round]/b.samples[coldImport][round])
		return b.compareSearch()
	})
	return err
}

// compareSearch measures a search for a rare phrase, beside ripgrep on the original files.
func (b *bench) compareSearch() error {
	took, err := timed(b.command(b.ebo, "search", "--", b.phrase))
	if err != nil {
		return err
	}
	b.recordTime(rareSearch, took)
	// Without these options, ripgrep would skip some files that an import reads.
	ripgrep := b.command(b.ripgrep, "--no-ignore", "--hidden", "-i", "-F", "--", b.phrase, b.folder)
	if errors.Is(ripgrep.Err, exec.ErrNotFound) {
		return nil
	}
	began := time.Now()
	_, err = timed(ripgrep)
	ripgrepTook := time.Since(began)
	const noMatch = 1
	if err != nil && ripgrep.ProcessState.ExitCode() != noMatch {
		return err
	}
	b.recordTime(ripgrepRun, ripgrepTook)
	b.record(searchShare, took.Seconds()/ripgrepTook.Seconds())
	return nil
}

// withNode runs a node during work. The node is a child of this process, so that its resource usage can be read.
func (b *bench) withNode(work func() error) (*os.ProcessState, error) {
	node := b.command(b.ebo, "serve")
	output, err := node.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := node.Start(); err != nil {
		return nil, err
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); strings.HasPrefix(line, "serving") {
		go func() { _, _ = io.Copy(os.Stderr, output) }()
		err = work()
	} else {
		err = fmt.Errorf("the node did not start: %s", line)
	}
	_ = node.Process.Signal(os.Interrupt)
	err = errors.Join(err, node.Wait())
	return node.ProcessState, err
}

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.home, "EBO_DATA=" + filepath.Join(b.home, "data")}
	return cmd
}

func timed(cmd *exec.Cmd) (time.Duration, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return time.Since(began), nil
}

func peakMiB(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" { // macOS counts bytes, not KiB
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}
