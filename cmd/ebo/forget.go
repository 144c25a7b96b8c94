package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/dossier"
	"github.com/ebo/ebo/producers/label"
	"github.com/ebo/ebo/producers/runner"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/streams"
)

// forgotten is what 'log forget' prints.
type forgotten struct {
	events.Holding `json:",inline"`
	Messages       int `json:"messages"`
}

const notForgotten = "The harness's own files, backups and exports keep what they have. The log keeps what is no attempt's own:\n" +
	"a study's prompts and workspaces, and a gate's runs with their checks' output. If the secret is in those,\n" +
	"take the other attempts to a new data folder with 'ebo export --class internal', and delete this one."

func forgetCommand(a *app) *cobra.Command {
	var confirmed bool
	cmd := &cobra.Command{
		Use:   "forget ATTEMPT…",
		Short: "Erase attempts for good, such as one that holds a secret",
		Long: "Overwrite and remove every generation, copy, diff, label, judgment and review of the attempts, and\n" +
			"rebuild the views. The log records that they were erased, and no import brings them back.\n\n" + notForgotten,
		Args: cobra.MinimumNArgs(1),
		RunE: a.as(streams.Operator, func(ctx context.Context, conn *nats.Conn, names []string) error {
			if aside := a.target.Folder.DamagedLogs(); len(aside) > 0 && a.target.Server == "" {
				return fmt.Errorf("%s, which a repair put aside, would still hold the records; delete it first", aside[0])
			}
			// This refuses any other role before a person is asked.
			if _, err := node.Settle.All(ctx, conn, struct{}{}); err != nil {
				return err
			}
			holding, err := events.Holdings.One(ctx, conn, names)
			if err != nil {
				return err
			}
			if a.warn.Holding(holding); !confirmed {
				if err := a.confirm("Erase them for good?"); err != nil {
					return err
				}
			}
			messages, err := forget(ctx, conn, holding)
			if err != nil {
				return err
			}
			return emit(a, forgotten{holding, messages}, func(forgotten) {
				a.print.Say("Erased %s.\n\n%s", render.Count(messages, "message"), notForgotten)
			})
		}),
	}
	cmd.Flags().BoolVar(&confirmed, "yes", false, "do not ask")
	return cmd
}

func (a *app) confirm(question string) error {
	if !isTerminal(os.Stdin) {
		return contracts.Usagef("nothing was done; add --yes to confirm")
	}
	a.warn.Say("%s Type yes.", question)
	if answer, _ := bufio.NewReader(os.Stdin).ReadString('\n'); !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		return errors.New("nothing was done")
	}
	return nil
}

// forget returns once no view holds anything of the attempts.
func forget(ctx context.Context, conn *nats.Conn, holding events.Holding) (int, error) {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return 0, err
	}
	erasure := contracts.Erasure{Time: contracts.TimeOf(time.Now()), Attempts: holding.Attempts, Sessions: holding.Sessions}
	var subjects []string
	for _, source := range holding.Sources {
		subjects, erasure.Sources = append(subjects, source.Subject), append(erasure.Sources, contracts.SourceID(source.Subject))
	}
	// A session may have been an attempt of its own until its parent arrived.
	for _, session := range holding.Sessions {
		subjects = append(subjects, contracts.FactSubjects+"*."+session, contracts.NativeSubjects+dossier.Harness+"."+session+".*")
	}
	runs, err := runner.Release(ctx, log, holding.Sessions)
	if err != nil {
		return 0, err
	}
	labels, err := label.Labeller{Log: log}.Release(ctx, holding.Sessions)
	if err != nil {
		return 0, err
	}
	messages, err := log.Erase(ctx, erasure, subjects, slices.Concat(labels, runs))
	if err == nil {
		_, err = node.Settle.All(ctx, conn, struct{}{})
	}
	return messages, err
}
