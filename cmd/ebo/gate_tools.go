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
	// The connection ends with the process, which does not wait for an answer that is late.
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
			h.Contract, h.DataFolder, h.Flags, a.json = a.contract, string(a.target.Folder), a.flagsFor, true
			out, err := h.Answer(cmd.Context(), os.Stdin)
			if err == nil && out != (hook.Output{}) {
				if err = emit(a.app, out, nil); err == nil {
					err = a.out.Flush()
				}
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
	return &cobra.Command{
		Use: "sessions", Short: "List the sessions that a policy has guarded", Args: cobra.NoArgs,
		RunE: a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
			return emitTable(a.app, streams.Ask(ctx, conn, query.GuardSessions, ""), a.print.GateSessions, "No session has been guarded. "+a.print.Command("gate init")+" prints the settings for Claude Code.")
		}),
	}
}

func (a *gateApp) toolsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tools [SESSION]", Short: "List the tool calls that are pending, or all of one session", Args: cobra.MaximumNArgs(1),
		RunE: a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			none := "The session has made no call."
			if firstOf(args) == "" {
				none = "No tool call is pending."
			}
			return emitTable(a.app, streams.Ask(ctx, conn, query.GuardActions, firstOf(args)), a.print.GateActions, none)
		}),
	}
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
	return a.answeringTool(cmd, func([]string) (string, guarded.Event) {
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
	return a.answeringTool(cmd, func(args []string) (string, guarded.Event) { return args[0], choices[strings.ToLower(args[1])] })
}

// answeringTool has a command record a person's answer about a pending call.
func (a *gateApp) answeringTool(cmd *cobra.Command, read func(args []string) (id string, answer guarded.Event)) *cobra.Command {
	var by verification.Actor
	byFlag(cmd, &by)
	cmd.RunE = a.as(streams.Publisher, func(ctx context.Context, conn *nats.Conn, args []string) error {
		id, answer := read(args)
		pending, err := streams.All(ctx, conn, query.GuardActions, "")
		pending = slices.DeleteFunc(pending, func(action guarded.Action) bool { return !strings.HasPrefix(action.ID, strings.ToUpper(id)) })
		switch {
		case err != nil:
			return err
		case len(pending) == 0:
			return fmt.Errorf("no pending tool call has the id %q; 'ebo gate tools' lists them", id)
		case len(pending) > 1:
			return fmt.Errorf("%q is ambiguous; give more of the id", id)
		}
		log, err := streams.Open(ctx, conn)
		if err != nil {
			return err
		}
		action, err := gate.AnswerTool(ctx, log, pending[0], answer, by)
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
