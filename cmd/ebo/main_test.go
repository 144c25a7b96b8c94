package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// programs are put on the PATH of every test. Each is this test binary under another name.
var programs = map[string]func(){"ebo": main}

func TestMain(m *testing.M) {
	// Many tests wait for a timeout or a sync, which would leave a small machine idle. Browsers and harnesses do not.
	if !fullSize() {
		_ = flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 4))) // a flag on the command line is parsed later
	}
	testscript.Main(m, programs)
}

// fullSize reports whether the tests run in CI or in 'task faults', where they may take longer.
func fullSize() bool { return os.Getenv("EBO_TEST_SHARED") != "" || os.Getenv("EBO_TEST_KILLS") != "" }

func sized(small, full int) int {
	if fullSize() {
		return full
	}
	return small
}

// TestScripts runs testdata/*/*.txtar. A script has a home and a data folder of its
// own, and finds the native samples of the repository under $NATIVE.
func TestScripts(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	check(t, err)
	testscript.Run(t, testscript.Params{
		Files: scripts, RequireExplicitExec: true, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "remember": remember, "gzip": gzipFile, "zstd": zstdFile, "join": joinFiles, "digest": digestInto, "expand": expand, "greeter": greeter, "replace": replace},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("TZ", "UTC")
			env.Setenv("EBO_DATA", filepath.Join(env.WorkDir, "data"))
			env.Setenv("NATIVE", native(""))
			env.Defer(func() { stopNodes(env.WorkDir) })
			return os.MkdirAll(home, 0o700)
		},
	})
}

// exits CODE PROGRAM ARGS… is exec for a program that must end with this code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS…")
	}
	err := ts.Exec(args[1], args[2:]...)
	if failed, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(failed.ExitCode()) != args[0] {
		ts.Fatalf("want exit code %s, got %v", args[0], err)
	}
}

// remember NAME PATTERN sets a variable to the pattern's first group in stdout.
func remember(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: remember NAME PATTERN")
	}
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(match) < 2 {
		ts.Fatalf("no match for %#q in stdout", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// expand FILE… puts the values of variables into files.
func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, name := range files {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(os.Expand(ts.ReadFile(name), ts.Getenv)), 0o600))
	}
}
