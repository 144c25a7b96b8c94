package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/producers/gate/hook"
	"github.com/ebo/ebo/streams"
)

func (a *gateApp) hookCommand() *cobra.Command {
	var h hook.Hook
	// The connection is never closed: the process exits without waiting for a late reply.
	h.Connect = func(ctx context.Context) (*streams.Log, error) {
		conn, err := a.target.Connect(ctx, streams.Publisher)
		if err != nil {
			return nil, err
		}
		return streams.Open(ctx, conn)
	}
	cmd := &cobra.Command{
		Use: "hook", Args: cobra.NoArgs,
		Short: "Answer Claude Code's hooks",
		Long: "Read a hook's JSON on standard input. Before a tool call, the policy that the session started with decides.\n" +
			"Before the agent stops, it is sent back while its evidence is missing or stale.\n'ebo gate init' prints the settings.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) {
				return contracts.Usagef("Claude Code runs this command; 'ebo gate init' prints its settings")
			}
			h.Contract = a.contract
			h.DataFolder = string(a.target.Folder)
			h.Flags = a.flagsFor
			a.json = true
			out, err := h.Answer(cmd.Context(), os.Stdin)
			if err == nil && out != (hook.Output{}) {
				err = emit(a.app, out, nil)
			}
			if err == nil {
				err = a.out.Flush()
			}
			if err != nil {
				a.warn.Say("ebo's gate failed, so the call is denied: %s", render.Safe(a.target.Explain(err).Error()))
				return exitCode(2)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&h.Policy, "policy", "", "the policy's `file` (default: the nearest "+gate.PolicyFile+")")
	cmd.Flags().DurationVar(&h.Wait, "wait", 0, "hold a call that needs approval for this `long`; add as much to the hook's timeout")
	cmd.Flags().BoolVar(&h.Grant, "grant", false, "let an allowed call skip Claude Code's own prompt for permission")
	return cmd
}

func (a *gateApp) sessionsCommand() *cobra.Command {
	return a.withLimit(&cobra.Command{
		Use: "sessions", Short: "List the sessions that a policy has guarded", Args: cobra.NoArgs,
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			none := "No session has been guarded. " + a.print.Command("gate init") + " prints the settings for Claude Code."
			return emitTable(a.app, streams.Ask(ctx, conn, query.GuardSessions, ""), a.print.GateSessions, none)
		}),
	})
}

func (a *gateApp) toolsCommand() *cobra.Command {
	return a.withLimit(&cobra.Command{
		Use: "tools [SESSION]", Short: "List the tool calls that are pending, or all of one session", Args: cobra.MaximumNArgs(1),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			none := "The session has made no call."
			if firstArg(args) == "" {
				none = "No tool call is pending."
			}
			return emitTable(a.app, streams.Ask(ctx, conn, query.GuardActions, firstArg(args)), a.print.GateActions, none)
		}),
	})
}

func (a *gateApp) approveToolCommand() *cobra.Command {
	var (
		id  string
		yes bool
	)
	cmd := &cobra.Command{
		Use: "approve-tool ACTION [approved|rejected] --by human", Short: "Let a tool call that waits run once, or a session take its changed policy; or reject that",
		Args: idAndAnswer("the id of the ACTION, which 'ebo gate tools' shows", &id, &yes),
	}
	return a.withToolAnswer(cmd, func([]string) (string, guarded.Event) {
		if yes {
			return id, guarded.Approved
		}
		return id, guarded.Refused
	})
}

func (a *gateApp) recoverToolCommand() *cobra.Command {
	choices := map[string]guarded.Event{"retry": guarded.Retried, "abandon": guarded.GivenUp}
	cmd := &cobra.Command{
		Use: "recover-tool ACTION retry|abandon --by human", Short: "Settle a tool call that started and has no result",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] == "" || choices[strings.ToLower(args[1])] == "" {
				return contracts.Usagef("recover-tool takes the id of the ACTION, which 'ebo gate tools' shows, and then retry or abandon")
			}
			return nil
		},
	}
	return a.withToolAnswer(cmd, func(args []string) (string, guarded.Event) { return args[0], choices[strings.ToLower(args[1])] })
}

// withToolAnswer completes a command that records a person's answer about a pending tool call.
func (a *gateApp) withToolAnswer(cmd *cobra.Command, parse func(args []string) (id string, answer guarded.Event)) *cobra.Command {
	var by verification.Actor
	byFlag(cmd, &by)
	cmd.RunE = a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
		id, answer := parse(args)
		pending, err := findPendingAction(ctx, conn, id)
		if err != nil {
			return err
		}
		log, err := streams.Open(ctx, conn)
		if err != nil {
			return err
		}
		action, err := gate.AnswerTool(ctx, log, pending, answer, by)
		if err != nil {
			return err
		}
		return emit(a.app, action, func(action *guarded.Action) {
			if action.Tool == guarded.PolicyTool && action.State == guarded.Ready {
				a.print.Say("%s The session goes by it from its next call on.", render.Line(action.Reason))
				return
			}
			a.print.Say("The call of %s is now %s.", render.Line(action.Tool), action.State)
		})
	})
	return cmd
}

// findPendingAction returns the one pending tool call whose id starts with a prefix.
func findPendingAction(ctx context.Context, conn *nats.Conn, prefix string) (guarded.Action, error) {
	pending, err := streams.All(ctx, conn, query.GuardActions, "")
	pending = slices.DeleteFunc(pending, func(action guarded.Action) bool { return !strings.HasPrefix(action.ID, strings.ToUpper(prefix)) })
	switch {
	case err != nil:
		return guarded.Action{}, err
	case len(pending) == 0:
		return guarded.Action{}, fmt.Errorf("no pending tool call has the id %q; 'ebo gate tools' lists them", prefix)
	case len(pending) > 1:
		return guarded.Action{}, fmt.Errorf("%q is ambiguous; give more of the id", prefix)
	}
	return pending[0], nil
}
