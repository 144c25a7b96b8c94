package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/app/studyrun"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/runner"
)

func runCommand(a *app) *cobra.Command {
	var (
		options   runner.Options
		selection runner.Selection
		lab       runner.LabOptions
		dryRun    bool
	)
	cmd := &cobra.Command{
		Use:   "run STUDY",
		Short: "Have agents try a study's tasks with each model, prompt or other condition",
		Long: "Run what is left of a study: a file, or the ID or ID@REVISION of one that is in the log. Any number of\n" +
			"these commands share the work, and each returns once all runs have ended. A finished run is kept for as\n" +
			"long as its agent would be given the same.\n\n" +
			"The file may also be a lab's manifest, in which simulated users try a web app or a product at a terminal.\n\n" +
			"This is no sandbox: the agents run commands as you.",
		Example: "  ebo init\n  ebo run study.yaml --dry-run\n  ebo run study.yaml --parallel 4\n  ebo run study.yaml --task parser --condition advised\n  ebo run study.yaml --reverify\n  ebo init --lab\n  ebo run humanish/labs/sign-up.yaml --live",
		Args:    oneArg("a STUDY, such as the study.yaml that 'ebo init' writes"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if selection.Reverify && selection.RerunFailed {
				return contracts.Usagef("--reverify runs no agent, so it does not go with --rerun-failed")
			}
			const maxParallel = 256
			if cmd.Flags().Changed("parallel") && options.Parallel < 1 || options.Parallel > maxParallel {
				return contracts.Usagef("--parallel is from 1 to %d", maxParallel)
			}
			if options.Heartbeat < 100*time.Millisecond || options.Heartbeat > time.Hour {
				return contracts.Usagef("--heartbeat is from 100ms to 1h")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			spool, err := importing.Spool(a.target)
			if err != nil {
				return err
			}
			progress := &render.StudyProgress{Printer: *a.warn, Terminal: a.progress.Terminal}
			r, err := runner.New(cmd.Context(), runner.Config{
				Spool: spool, Data: string(a.target.Folder), Notice: progress.Notice, Selection: selection, Lab: lab,
			}, args[0])
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, r.Close()) }()
			prerequisites, err := r.Check(cmd.Context())
			if err != nil {
				return err
			}
			unmet := studyrun.Unmet(prerequisites)
			if dryRun {
				plan, err := r.Plan(cmd.Context())
				if err != nil {
					return err
				}
				return errors.Join(emit(a, &studyrun.Plan{Plan: *plan, Prerequisites: prerequisites}, a.print.StudyPlan), a.out.Flush(), unmet)
			}
			if unmet != nil {
				return unmet
			}
			return a.runStudy(cmd.Context(), r, options, progress, args[0])
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Parallel, "parallel", 0, "run this `number` of attempts at once (default 1, or for a lab all its lanes)")
	flags.BoolVar(&lab.Live, "live", false, "start a lab's lanes, even if its manifest asks for a dry run")
	flags.BoolVar(&lab.Local, "local", false, "run on this machine, as you, a lab that is meant for a hosted sandbox")
	flags.BoolVar(&dryRun, "dry-run", false, "print the matrix and check the prerequisites; run nothing and store nothing")
	flags.StringSliceVar(&selection.Tasks, "task", nil, "work only on the task with this `id`; may be repeated")
	flags.StringSliceVar(&selection.Conditions, "condition", nil, "work only on the condition with this `id`; may be repeated")
	flags.BoolVar(&selection.Reverify, "reverify", false, "run the present verifiers on the finished attempts, and no agent")
	flags.BoolVar(&selection.RerunFailed, "rerun-failed", false, "also try again each run that did not complete, or did not pass its verifier")
	flags.DurationVar(&options.Heartbeat, "heartbeat", runner.DefaultHeartbeat,
		"the `time` between heartbeats; after three missed ones this runner counts as dead")
	return cmd
}

func (a *app) runStudy(ctx context.Context, r *runner.Runner, options runner.Options, progress *render.StudyProgress, name string) error {
	status, err := studyrun.Run(ctx, r, options, progress)
	if status == nil {
		return err
	}
	return cmp.Or(err, errors.Join(emit(a, status, a.print.RunResult(name)), a.out.Flush()))
}
