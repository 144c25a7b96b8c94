package main

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/streams"
)

// gateApp adds the flag that all of the gate's commands share.
type gateApp struct {
	*app
	// contract is the path that --config gives.
	contract string
}

func gateCommand(a *app) *cobra.Command {
	g := &gateApp{app: a}
	cmd := parentCommand("gate", "Hold a task open until it has fresh evidence and a person's approval")
	cmd.Long = "A contract in " + gate.ContractFile + " says what a task must achieve. The gate runs its checks, binds\n" +
		"the evidence to the source, and lets only a person complete the task."
	cmd.Example = "  ebo gate init                        draft a contract\n  ebo gate plan approved --by human    freeze it\n  ebo gate start\n" +
		"  ebo gate run                         after the work\n  ebo gate approve RUN --by human"
	cmd.PersistentFlags().StringVarP(&g.contract, "config", "c", "", "the contract's `file` (default: the nearest "+gate.ContractFile+")")
	addGroups(cmd, []commandGroup{
		{"The contract:", []*cobra.Command{g.initCommand(), g.doctorCommand(), g.contextCommand(), g.cleanCommand()}},
		{"A run:", []*cobra.Command{
			g.planCommand(), g.transitionCommand("start", "Begin the work on the planned run", (*gate.Gate).Start), g.runCommand(),
			g.answerCommand("approve", "Approve or reject a run's evidence", (*gate.Gate).Approve),
			g.answerCommand("authorize", "Allow or refuse the report to the contract's tracker", (*gate.Gate).Authorize), g.cancelCommand(),
			g.transitionCommand("retry", "Open a new run in the place of a blocked, stale or cancelled one", (*gate.Gate).Retry),
		}},
		{"The record:", []*cobra.Command{g.statusCommand(), g.auditCommand(), g.evidenceCommand(), g.exportCommand(), g.runsCommand(), g.benchmarkCommand()}},
		{"An agent's tools:", []*cobra.Command{g.hookCommand(), g.sessionsCommand(), g.toolsCommand(), g.approveToolCommand(), g.recoverToolCommand()}},
	})
	return cmd
}

func (a *gateApp) findSite(ctx context.Context) (*gate.Site, error) {
	site, err := gate.Find(ctx, ".", a.contract)
	if err == nil {
		site.DataFolder = string(a.target.Folder)
	}
	return site, err
}

func (a *gateApp) open(ctx context.Context, conn *nats.Conn) (*gate.Gate, error) {
	site, err := a.findSite(ctx)
	if err != nil {
		return nil, err
	}
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	return gate.Open(site, log)
}

// withGate runs an action on this working tree's gate. It connects as a publisher,
// because even a read may find that a run is stale, and must record that.
func (a *gateApp) withGate(act func(ctx context.Context, g *gate.Gate, args []string) error) func(*cobra.Command, []string) error {
	return a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
		g, err := a.open(ctx, conn)
		if err != nil {
			return err
		}
		return act(ctx, g, args)
	})
}

// noRunJSON is what --json prints for a gate without a run.
var noRunJSON = map[string]any{"runId": nil, "state": verification.Clarifying}

// emitNoRun returns the error of a gate that has no run. With --json it also prints that state.
func (a *gateApp) emitNoRun(err error) error {
	return errors.Join(err, emit(a.app, noRunJSON, func(map[string]any) {}))
}

// emitTransition prints the state in which a command has left a run. With --json it does so even if the transition was refused.
func (a *gateApp) emitTransition(run *verification.Run, err error) error {
	if errors.Is(err, gate.ErrNoRun) {
		return a.emitNoRun(err)
	} else if run == nil {
		return err
	}
	return errors.Join(err, emit(a.app, run, func(run *verification.Run) {
		if err == nil {
			a.print.GateTransition(run, gate.Next(run))
		}
	}))
}

func (a *gateApp) transitionCommand(name, short string, transition func(*gate.Gate, context.Context) (*verification.Run, error)) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, _ []string) error { return a.emitTransition(transition(g, ctx)) }),
	}
}

// byFlag adds --by. It has no default, so that leaving it out never counts as the decision of a person.
func byFlag(cmd *cobra.Command, by *verification.Actor) {
	cmd.Flags().Func("by", "`who` decides: human, or ci for a run that is only prepared", func(text string) error {
		*by = verification.Actor(strings.ToLower(text))
		return nil
	})
	completeFlag(cmd, "by", []string{string(verification.Human), string(verification.CI)})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *by == "" {
			return contracts.Usagef("say who decides, as in --by human")
		}
		return nil
	}
}

// yesNoWords maps each word for yes to true, and each word for no to false.
var yesNoWords = map[string]bool{"approved": true, "approve": true, "yes": true, "ok": true, "rejected": false, "reject": false, "no": false}

// idAndAnswer accepts an id, with an optional word for yes or no before or after it. The default is yes.
func idAndAnswer(what string, id *string, yes *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		var ids []string
		*yes = true
		for _, arg := range args {
			if answer, ok := yesNoWords[strings.ToLower(arg)]; ok {
				*yes = answer
			} else {
				ids = append(ids, arg)
			}
		}
		*id = firstArg(ids)
		if len(ids) != 1 || *id == "" || len(args) > 2 {
			return contracts.Usagef("%s takes %s, and then approved (the default) or rejected", cmd.Name(), what)
		}
		return nil
	}
}

func (a *gateApp) planCommand() *cobra.Command {
	o := gate.PlanOptions{Warn: a.printWarning}
	cmd := &cobra.Command{
		Use:       "plan approved|prepared --by human|ci",
		Short:     "Freeze the contract in a new run",
		Long:      "Freeze the contract in a new run. A person approves it; CI only prepares it, which is never an approval.",
		Example:   "  ebo gate plan approved --by human\n  ebo gate plan prepared --by ci",
		ValidArgs: []string{"approved", "prepared"},
		Args: func(_ *cobra.Command, args []string) error {
			word := strings.ToLower(firstArg(args))
			o.Approved = yesNoWords[word]
			if len(args) != 1 || !o.Approved && word != "prepared" {
				return contracts.Usagef("plan takes one argument: approved or prepared")
			}
			return nil
		},
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, _ []string) error {
			run, err := g.Plan(ctx, o)
			if run == nil {
				return a.emitNoRun(err)
			}
			return a.emitTransition(run, err)
		}),
	}
	byFlag(cmd, &o.By)
	profileFlag(cmd, &o.Profile)
	cmd.Flags().BoolVar(&o.AllowDirty, "allow-dirty", false, "plan although the worktree has changes")
	cmd.Flags().StringArrayVar(&o.ContextFiles, "context-file", nil, "freeze the context snapshots of this `file` too (repeatable)")
	return cmd
}

func (a *gateApp) printWarning(text string) { a.warn.Say("warning: %s", render.Line(text)) }

func (a *gateApp) runCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run", Aliases: []string{"verify"}, Args: cobra.NoArgs,
		Short: "Run the checks, and bind their evidence to the source; exit 1 unless they pass",
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, _ []string) error {
			progress := a.print
			if a.json {
				progress = a.warn
			}
			return a.emitTransition(g.Verify(ctx, func(result verification.CheckResult) {
				progress.GateCheck(result)
				_ = a.out.Flush() // the writer keeps the error, and the last flush reports it
			}))
		}),
	}
}

func (a *gateApp) answerCommand(name, short string, decide func(*gate.Gate, context.Context, gate.Answer) (*verification.Run, error)) *cobra.Command {
	var answer gate.Answer
	cmd := &cobra.Command{
		Use: name + " RUN [approved|rejected] --by human", Short: short,
		Args: idAndAnswer("the id of the RUN, which 'ebo gate status' shows", &answer.Run, &answer.Yes),
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, _ []string) error {
			return a.emitTransition(decide(g, ctx, answer))
		}),
	}
	byFlag(cmd, &answer.By)
	cmd.Flags().StringVar(&answer.Reason, "reason", "", "`text` to record with the decision")
	return cmd
}

func (a *gateApp) cancelCommand() *cobra.Command {
	var answer gate.Answer
	cmd := &cobra.Command{
		Use: "cancel [RUN] --by human --reason TEXT", Short: "End an active run",
		Args: func(cmd *cobra.Command, args []string) error {
			answer.Run = firstArg(args)
			if strings.TrimSpace(answer.Reason) == "" {
				return contracts.Usagef("say why with --reason")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: a.withGate(func(ctx context.Context, g *gate.Gate, _ []string) error {
			return a.emitTransition(g.Cancel(ctx, answer))
		}),
	}
	byFlag(cmd, &answer.By)
	cmd.Flags().StringVar(&answer.Reason, "reason", "", "`text` that says why")
	return cmd
}
