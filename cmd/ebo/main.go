// Command ebo records what AI coding agents did, and derives cited evidence from it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"
	_ "time/tzdata" // report --tz must work on a machine without a zone database

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func main() { os.Exit(run()) }

func run() int {
	defer startCPUProfile()()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	a := newApp()
	showProgress := func(p streams.Progress) { a.progress.Show(p.Task, p.Done, p.Total) }
	cmd, err := rootCommand(a).ExecuteContextC(streams.WithProgress(ctx, showProgress))
	a.progress.Clear()
	err = errors.Join(err, a.out.Flush())
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	message := render.Safe(a.target.Explain(explainGuess(err)).Error())
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		message = "interrupted"
	}
	fmt.Fprintln(os.Stderr, "ebo:", message)
	if _, isUsage := errors.AsType[contracts.UsageError](err); isUsage || !a.argsAccepted {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// exitCode is the error of a command that must exit with a particular code, and has already printed its messages.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// startCPUProfile writes a CPU profile to the file that EBO_CPU_PROFILE names, if it names one.
func startCPUProfile() (stop func()) {
	// Linking the profiler also turns on the sampling of allocations, which nothing reads.
	runtime.MemProfileRate = 0
	file, err := os.Create(os.Getenv("EBO_CPU_PROFILE"))
	if err != nil || pprof.StartCPUProfile(file) != nil {
		return func() {}
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}
}

func rootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "ebo",
		Short: "Learn what AI coding agents really did",
		Long: "ebo reads the sessions of AI coding agents, and tells you what keeps going wrong and what it\n" +
			"costs. Every number leads to the records behind it.\n\n" +
			"An attempt is a session with its subagents. A harness is the program that ran it, such as\n" +
			"Claude Code. The log is where ebo keeps its copy of the records.",
		Version: node.Version(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.resolveTarget() },
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.data, "data", "", "the data `folder` (or EBO_DATA; default: ebo in your data home)")
	flags.StringVar(&a.server, "server", "", "the `URL` of a running node or a cluster to use instead (or EBO_SERVER)")
	flags.StringVar(&a.access.Creds, "creds", "", "a NATS credentials `file` for that server (or EBO_CREDS)")
	flags.StringVar(&a.access.CA, "tls-ca", "", "the `file` of the authority that signed its certificate (or EBO_TLS_CA)")
	flags.StringVar(&a.access.Cert, "tls-cert", "", "the certificate `file` to show, as a client or with --listen (or EBO_TLS_CERT)")
	flags.StringVar(&a.access.Key, "tls-key", "", "that certificate's key `file` (or EBO_TLS_KEY)")
	flags.BoolVar(&a.json, "json", false, "print JSON: one object, or one a line")
	addGroups(root, []commandGroup{
		{"Start here:", []*cobra.Command{demoCommand(a), importCommand(a), insightsCommand(a), reportCommand(a)}},
		{"Look closer:", []*cobra.Command{
			atlasCommand(a), attemptsCommand(a), showCommand(a), findingsCommand(a),
			searchCommand(a), eventsCommand(a), sourcesCommand(a), nativeCommand(a),
		}},
		{"Run studies:", []*cobra.Command{initCommand(a), runCommand(a), studiesCommand(a)}},
		{"Compare:", []*cobra.Command{labelCommand(a), compareCommand(a), baselineCommand(a)}},
		{"Judge and review:", []*cobra.Command{rubricsCommand(a), judgeCommand(a), reviewCommand(a)}},
		{"Share evidence:", []*cobra.Command{exportCommand(a), keysCommand(a), feedbackCommand(a)}},
		{"Hold an agent to its task:", []*cobra.Command{gateCommand(a)}},
		{"For agents:", []*cobra.Command{mcpCommand(a)}},
		{"Watch live:", []*cobra.Command{tailCommand(a), captureCommand(a), urlCommand(a)}},
		{"What ebo knows:", []*cobra.Command{harnessesCommand(a), pricesCommand(a), checksCommand(a)}},
		{"Operate:", []*cobra.Command{statusCommand(a), verifyCommand(a), replayCommand(a), logCommand(a), grafanaCommand(a), serveCommand(a), stopCommand(a)}},
		{"Share a cluster:", []*cobra.Command{clusterCommand(a), workerCommand(a)}},
		{"For files in the Engineering Behavior Observatory's formats (otherwise use report and compare):", []*cobra.Command{aggregateCommand(a), comparisonCommand(a)}},
	})
	return root
}

// commandGroup is a set of commands that help lists under one title.
type commandGroup struct {
	title    string
	commands []*cobra.Command
}

func addGroups(parent *cobra.Command, groups []commandGroup) {
	for _, group := range groups {
		parent.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			parent.AddCommand(cmd)
		}
	}
}

// parentCommand returns a command that only holds others.
func parentCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	// Cobra would answer a mistyped subcommand with help and exit 0.
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
