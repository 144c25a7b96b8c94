package guard

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/internal/process"
)

// NoImage is the code of a failure to find a container's image among those that the engine has.
const NoImage = "no-image"

// engineTimeout is how long the engine may take to answer.
const engineTimeout = 30 * time.Second

// Container is a tool that is a fixed command in an image. It gets its request as a [Program] does.
type Container struct {
	// Image must be on the machine already: nothing is pulled.
	Image string
	// Command is run in the place of the image's entry point.
	Command []string
	Dir     string
	// Env, as NAME=VALUE, is seen by whoever can list processes or containers.
	Env    []string
	Mounts []Mount
}

// Mount makes a folder or file of this machine visible in a container.
type Mount struct {
	Source, Target string
	Writable       bool
}

// Docker runs each call in a container of its own: without a network or capabilities, on a
// read-only file system but for a small /tmp, and within limits. A container is not a virtual machine, and this
// trusts the engine. A result attests the image's digest, and a hash of all that the container was started with.
type Docker struct {
	Tools map[string]Container
	// Program is Docker's client; by default, docker on the PATH.
	Program string
	// User is by default 65534:65534, which is nobody.
	User string
	// The limits are by default 512 MiB with no swap, one CPU and 128 processes.
	MemoryBytes int64
	CPUs        float64
	Processes   int
	Timeout     time.Duration
	MaxOutput   int64
}

// Execute runs the tool's container.
func (d Docker) Execute(ctx context.Context, call Call) (result Result) {
	attestation := Attestation{Runtime: "docker"}
	defer func() { result.Attestation = attestation }()
	c, known := d.Tools[call.Tool]
	if !known {
		return Result{Failure: unknownTool(call)}
	}
	profile, err := d.profile(c)
	if err != nil {
		return Result{Failure: &Failure{NotStarted, err.Error()}}
	}
	found := process.Run(ctx, d.client(engineTimeout, "image", "inspect", "--format", "{{.Id}}", "--", c.Image))
	image := strings.TrimSpace(string(found.Stdout))
	if !found.OK() || !regexp.MustCompile(`^sha256:[0-9a-f]{64}$`).MatchString(image) {
		cause := cmp.Or(found.Err(), errors.New("it has no digest"))
		return Result{Failure: &Failure{cmp.Or(failureCodes[found.End], NoImage), fmt.Sprintf("look up the image %s: %v", c.Image, cause)}}
	}
	// The image is named by its digest, so that the attested image runs even if the tag moves.
	profile = slices.Concat(profile, []string{image}, c.Command[1:])
	name := "ebo-" + strings.ToLower(contracts.NewID())
	command := d.client(positiveOr(d.Timeout, DefaultTimeout), append([]string{"run", "--name=" + name}, profile...)...)
	command.MaxOutput = positiveOr(d.MaxOutput, DefaultMaxOutput)
	attestation.ImageDigest = image
	attestation.ProfileHash = guarded.Hash(fmt.Appendf(nil, "%q %v %d", profile, command.Timeout, command.MaxOutput))
	result, ended := runProcess(ctx, call, command)
	switch {
	case ended.End != process.Exited && ended.End != process.NotStarted:
		// Ending the client does not end the container.
		if removed := process.Run(context.WithoutCancel(ctx), d.client(engineTimeout, "rm", "--force", name)); !removed.OK() {
			result.Failure.Message += fmt.Sprintf("; the container %s may be left: %v", name, removed.Err())
		}
	case ended.Code >= 125 && ended.Code <= 127:
		// These exit codes are Docker's own: the engine failed, or the command cannot be run or found.
		result.Failure.Code = NotStarted
	}
	return result
}

func (d Docker) client(timeout time.Duration, args ...string) process.Command {
	return process.Command{Path: cmp.Or(d.Program, "docker"), Args: args, Env: os.Environ(), Timeout: timeout}
}

// profile returns the options of docker run.
func (d Docker) profile(c Container) ([]string, error) {
	if c.Image == "" || len(c.Command) == 0 || c.Command[0] == "" {
		return nil, errors.New("a container needs an Image and a Command")
	}
	memory := positiveOr(d.MemoryBytes, 512<<20)
	options := []string{
		"--rm", "--interactive", "--init", "--pull=never", "--log-driver=none",
		"--network=none", "--read-only", "--tmpfs=/tmp:rw,noexec,nosuid,size=64m",
		"--cap-drop=ALL", "--security-opt=no-new-privileges", "--user=" + cmp.Or(d.User, "65534:65534"),
		fmt.Sprint("--memory=", memory), fmt.Sprint("--memory-swap=", memory),
		fmt.Sprint("--cpus=", positiveOr(d.CPUs, 1)), fmt.Sprint("--pids-limit=", positiveOr(d.Processes, 128)),
		"--entrypoint=" + c.Command[0],
	}
	if c.Dir != "" {
		options = append(options, "--workdir="+c.Dir)
	}
	for _, variable := range c.Env {
		// Docker would fill in a bare name from our own environment.
		if !strings.Contains(variable, "=") {
			return nil, fmt.Errorf("write the variable %s as NAME=VALUE", variable)
		}
		options = append(options, "--env="+variable)
	}
	for _, m := range c.Mounts {
		if !filepath.IsAbs(m.Source) || !path.IsAbs(m.Target) {
			return nil, fmt.Errorf("the mount of %s at %s needs two absolute paths", m.Source, m.Target)
		}
		// The option is a row of CSV, so a comma in a path adds no field.
		var row strings.Builder
		_ = csv.NewWriter(&row).WriteAll([][]string{{"type=bind", "source=" + m.Source, "target=" + m.Target, fmt.Sprint("readonly=", !m.Writable)}})
		options = append(options, "--mount="+strings.TrimSuffix(row.String(), "\n"))
	}
	return options, nil
}
