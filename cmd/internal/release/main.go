// Command release builds the checkout's last commit for each platform, twice, and writes
// archives with their checksums to dist if both builds are the same. `task release` runs it.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	if len(os.Args) > 1 {
		platforms = os.Args[1:]
	}
	if err := release("dist"); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(dist string) (err error) {
	work, err := os.MkdirTemp("", "ebo-release-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	// The second build shares neither a folder nor a build cache with the first.
	first := clone{dir: filepath.Join(work, "first")}
	second := clone{dir: filepath.Join(work, "second"), env: []string{"GOCACHE=" + filepath.Join(work, "cache")}}
	for _, c := range []clone{first, second} {
		if _, err := run(".", nil, "git", "clone", "--quiet", ".", c.dir); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(dist), os.Mkdir(dist, 0o750)); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		name, archive, err := first.build(platform)
		if err != nil {
			return err
		}
		_, again, err := second.build(platform)
		if err != nil {
			return err
		}
		if !bytes.Equal(archive, again) {
			return fmt.Errorf("two builds of %s differ", name)
		}
		if err := os.WriteFile(filepath.Join(dist, name), archive, 0o600); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(name, "is the same in two builds")
	}
	return os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums.Bytes(), 0o600)
}

// clone is a copy of the repository, with the environment to build it in.
type clone struct {
	dir string
	env []string
}

// build returns a platform's archive, and its name.
func (c clone) build(platform string) (name string, archive []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	// GOFLAGS must not be empty, or the machine's own would apply.
	env := append([]string{"GOOS=" + goos, "GOARCH=" + goarch, "CGO_ENABLED=0", "GOFLAGS=-trimpath"}, c.env...)
	program := "ebo"
	pack := packTar
	suffix := ".tar.gz"
	if goos == "windows" {
		program = "ebo.exe"
		pack = packZip
		suffix = ".zip"
	}
	built := filepath.Join(c.dir, "bin", program)
	if _, err := run(c.dir, env, "go", "build", "-ldflags=-s -w", "-o", built, "./cmd/ebo"); err != nil {
		return "", nil, err
	}
	if platform == runtime.GOOS+"/"+runtime.GOARCH {
		if err := tryDemo(built); err != nil {
			return "", nil, err
		}
	}
	files, err := c.contents(env, built)
	if err != nil {
		return "", nil, err
	}
	version, err := run(c.dir, nil, "git", "describe", "--tags", "--always")
	if err == nil {
		archive, err = pack(files)
	}
	return strings.Join([]string{"ebo", version, goos, goarch}, "_") + suffix, archive, err
}

// tryDemo runs a program's demo in an empty folder, away from any checkout.
func tryDemo(program string) error {
	home, err := os.MkdirTemp("", "ebo-demo-")
	if err != nil {
		return err
	}
	_, err = run(home, []string{"HOME=" + home}, program, "demo", "--data", home)
	_, stopErr := run(home, []string{"HOME=" + home}, program, "stop", "--data", filepath.Join(home, "demo"))
	return errors.Join(err, stopErr, os.RemoveAll(home))
}

func run(dir string, env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(out)), nil
}
