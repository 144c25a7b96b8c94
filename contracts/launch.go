package contracts

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Launcher says how a harness is run without a person. An adapter may implement it.
// The runner writes the files and starts the process.
type Launcher interface {
	// Program describes the harness's own program.
	Program() Program
	// Check returns a [*SettingError] for settings that the harness cannot honour.
	// It looks at nothing but them.
	Check(LaunchSettings) error
	// Launch plans one attempt, with settings that have passed Check.
	Launch(*LaunchRequest) (*Launch, error)
}

// Program is a harness's own program.
type Program struct {
	// Name is looked for on PATH, and Install tells a person how to get it.
	// Without a name, a condition has to give an executable.
	Name, Install string
	// VersionArgs make it print its version, for [ParseVersion], and do nothing else.
	// They are nil where the version comes by [Peer.Version] instead.
	//
	// A condition's executable may be a stand-in that takes every start for a run. Ask
	// that one only after an attempt has left files in [Launch.Sessions], which shows
	// that a harness is behind it, and only once.
	VersionArgs []string
	// LateTokens says that it reports its tokens only as it ends, too late for a cap to stop it.
	LateTokens bool
	// Generic says that nothing is known of its output, so that any adapter may read that, and its exit code gives the outcome.
	Generic bool
	// IgnoredSetting, if set, is in the warning that it prints on stderr when it goes on without a setting that it does not know.
	IgnoredSetting string
}

const versionLine = `(?m)^(?:[A-Za-z][\w-]* ){0,3}v?(\d+\.\d+[\w.+-]{0,60})(?:[ \r]|$)`

// ParseVersion finds the version in what a program printed for its VersionArgs.
// It returns "" for anything else, such as a stand-in's records.
func ParseVersion(output []byte) string {
	if found := regexp.MustCompile(versionLine).FindSubmatch(output); found != nil {
		return strings.TrimRight(string(found[1]), ".")
	}
	return ""
}

// LaunchSettings is what a study's condition says of its harness. What is empty
// is left to the harness, except that it is then allowed to work unattended.
type LaunchSettings struct {
	Model string
	// Effort and Permission are in the harness's own words.
	Effort, Permission string
	// Args are added to the launcher's own arguments.
	Args []string
}

// Setting names a field of [LaunchSettings].
type Setting string

// The settings.
const (
	SettingModel      Setting = "model"
	SettingEffort     Setting = "effort"
	SettingPermission Setting = "permission"
	SettingArgs       Setting = "args"
)

// SettingError says what is wrong with one setting.
type SettingError struct {
	Setting Setting
	Problem string
}

func (e *SettingError) Error() string { return string(e.Setting) + ": " + e.Problem }

// OneOf returns an error for a value that is neither empty nor allowed.
func (s Setting) OneOf(value string, allowed ...string) error {
	switch {
	case value == "" || slices.Contains(allowed, value):
		return nil
	case len(allowed) == 0:
		return &SettingError{s, "this harness has no such setting; leave it out"}
	default:
		return &SettingError{s, fmt.Sprintf("%q is not one of %s", value, strings.Join(allowed, ", "))}
	}
}

// LaunchRequest is one attempt to launch.
type LaunchRequest struct {
	LaunchSettings
	Prompt string
	// Program is the absolute path of what will be run: the harness's own program,
	// or the condition's executable.
	Program string
	// Workspace is the working directory and Home the empty HOME. Both are absolute.
	Workspace, Home string
	// Env holds the variables that the condition names, which the process gets too.
	Env map[string]string
}

// Launch is how to run a harness once.
type Launch struct {
	// Args and Env are the effective configuration. They may be recorded, and so hold
	// no value of [LaunchRequest.Env]. Env overrides all other variables.
	Args []string
	Env  map[string]string
	// Files go into HOME before the start. They may hold secrets: record only their paths.
	Files []HomeFile
	// Stdin is the whole input, unless there is a Converse. The process need not read it.
	Stdin string
	// Converse, if set, talks to the running process, and returns once the harness has
	// finished or its output has ended. Its error is a failure of the infrastructure.
	// The runner then closes stdin, and ends a process that does not leave by itself.
	Converse func(context.Context, Peer) error
	// Server marks a process that is spoken to over the network. Its stdout is kept as its
	// stderr is, and the native records are those written to [Peer.Record]. It is ended
	// as soon as Converse returns, and its exit status then says nothing.
	Server bool
	// Sessions lists the folders in HOME, slash-separated, where the harness keeps its own
	// files about the attempt. They need not exist. The files in them that the adapter
	// recognises are further channels of the attempt, and often show more than stdout.
	Sessions []string
}

// HomeFile is a file that only its owner may read, or else a symbolic link.
type HomeFile struct {
	// Path is slash-separated and inside HOME. Its folders have to be made.
	Path    string
	Content []byte
	// Link, if set, is the target. A login that renews itself cannot be copied.
	Link string
}

// Peer is the running process of a [Launch.Converse].
type Peer struct {
	// Stdin fails once the process has closed it or ended.
	Stdin io.Writer
	// Stdout repeats what the runner records, and ends when the process does or is stopped.
	// It is read until Converse returns; after that it must not hold up the recording.
	Stdout io.Reader
	// Record takes the native records of a [Launch.Server], each with its newline.
	Record io.Writer
	// Version takes the harness's version, if the conversation shows it.
	Version func(string)
}
