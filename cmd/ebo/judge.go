package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/judging"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/judge"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

func judgeCommand(a *app) *cobra.Command {
	var (
		job    = judge.DefaultJob()
		rubric string
		maxUSD float64
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "judge [ATTEMPT]",
		Short: "Have a model assess attempts by a rubric, citing its evidence",
		Long: "Send a blinded, bounded package of each attempt's events to a judge. A reply that cites from the\n" +
			"package becomes a proposal, for people to review. What the same judge has answered is skipped.",
		Example: "  ebo judge --rubric verifies-its-work --backend anthropic --model claude-sonnet-5-5 --since 7d --dry-run\n" +
			"  ebo judge --rubric mine.yaml --backend openai --model qwen3 --base-url http://localhost:8080/v1",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			job.Filter.Attempt = firstArg(args)
			if rubric == "" {
				return contracts.Usagef("give --rubric, a file or one of the names that 'ebo rubrics' lists")
			}
			if cmd.Flags().Changed("max-usd") {
				job.MaxUSD = &maxUSD
			}
			if job.Rubric, err = a.loadRubric(rubric); err != nil {
				return err
			}
			j, err := judge.New(job, harness.Askers())
			if err != nil {
				return err
			}
			if dryRun {
				return a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
					return a.judgeDryRun(ctx, conn, j, job.Filter)
				})(cmd, args)
			}
			if err := j.Ready(); err != nil {
				return err
			}
			return a.withConn(streams.Publisher, func(ctx context.Context, conn *nats.Conn, _ []string) error { return a.judge(ctx, conn, j, job.Filter) })(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&rubric, "rubric", "", "a built-in rubric's `name`, or a YAML or JSON file")
	_ = cmd.RegisterFlagCompletionFunc("rubric", completeRubrics)
	backends := judge.Backends(harness.Askers())
	choiceFlag(cmd, &job.Backend, "backend", "the `backend`: "+strings.Join(backends, ", "), backends)
	flags.StringVar(&job.Model, "model", "", "the judge's `model`")
	flags.StringVar(&job.Effort, "effort", "", "its reasoning `effort`, in the provider's words")
	flags.StringVar(&job.BaseURL, "base-url", "", "the `URL` of a compatible server (or ANTHROPIC_BASE_URL, OPENAI_BASE_URL)")
	flags.StringVar(&job.Executable, "executable", "", "the `program` of the command backend, or one in place of a harness's own")
	flags.StringSliceVar(&job.Env, "env", nil, "the `name` of a further variable for a harness (repeatable)")
	flags.BoolVar(&job.NoSchema, "no-schema", false, "for a server that refuses a JSON Schema for the reply")
	flags.BoolVar(&dryRun, "dry-run", false, "show the package and the estimated cost, and send nothing")
	flags.BoolVar(&job.Repeat, "repeat", false, "ask again about what has been judged")
	flags.Float64Var(&maxUSD, "max-usd", judge.DefaultMaxUSD, "stop before the estimated spending could pass this many `dollars`")
	flags.IntVar(&job.Limit, "limit", 0, "ask about at most this `number` of attempts")
	flags.IntVar(&job.Parallel, "parallel", job.Parallel, "the `number` of questions under way at once")
	flags.DurationVar(&job.Timeout, "timeout", job.Timeout, "the `time` for one question, with its retries")
	flags.IntVar(&job.MaxPackageBytes, "max-package-bytes", job.MaxPackageBytes, "the most `bytes` of evidence in a question")
	flags.IntVar(&job.MaxOutputTokens, "max-output-tokens", job.MaxOutputTokens, "the most `tokens` in a reply, with its reasoning")
	filterFlags(cmd, &job.Filter)
	cmd.AddCommand(historyCommand(a))
	return cmd
}

// loadRubric loads a rubric by name or from a file, and warns if its category is unknown.
func (a *app) loadRubric(name string) (contracts.Rubric, error) {
	rubric, err := judge.FindRubric(name, projectors.Rules())
	if err == nil && rubric.Category != "" && !slices.Contains(contracts.Categories(), rubric.Category) {
		a.warn.Say("The category %q is none of the eight that %s shows.", render.Line(string(rubric.Category)), a.warn.Command("rubrics"))
	}
	return rubric, err
}

func (a *app) judgeDryRun(ctx context.Context, conn *nats.Conn, j *judge.Judge, filter contracts.Filter) error {
	plan, err := j.Plan(ctx, conn)
	if err != nil {
		return err
	}
	limitMemory(commandMemory)
	dryRun := judging.NewDryRun(j, plan)
	if err := emitEach(a, plan.Requests(ctx, runtime.GOMAXPROCS(0)), dryRun.Add, a.noAttemptsHint(filter)); err != nil {
		return err
	}
	if !a.json && plan.Attempts > 0 {
		a.print.JudgeDryRun(dryRun)
	}
	return nil
}

func (a *app) judge(ctx context.Context, conn *nats.Conn, j *judge.Judge, filter contracts.Filter) error {
	result, err := judging.Run(ctx, conn, j, judging.Progress{
		Notice: func(notice string) { a.warn.Say("%s", render.Line(notice)) },
		Judged: func(judgment *contracts.Judgment) {
			if !a.json {
				a.print.JudgmentLine(judgment)
				_ = a.out.Flush()
			}
		},
	})
	if result == nil {
		return err
	}
	summary := result.Summary
	err = errors.Join(err, emit(a, summary, func(*judge.Summary) {
		if result.Attempts == 0 {
			a.print.Say("%s", a.noAttemptsHint(filter))
		} else {
			a.print.JudgeSummary(summary)
		}
	}))
	switch {
	case err != nil:
		return err
	case summary.Stopped != "":
		return errors.New("stopped, as " + render.Line(summary.Stopped))
	case summary.Failed > 0:
		return fmt.Errorf("%s failed; 'ebo judge history --outcome failed' shows the replies, and running again retries them",
			render.Count(summary.Failed, "judgment"))
	}
	return nil
}

func historyCommand(a *app) *cobra.Command {
	var (
		filter  contracts.Filter
		outcome contracts.Outcome
	)
	cmd := &cobra.Command{
		Use:   "history [ATTEMPT]",
		Short: "List all judgments, with the abstained and the failed ones",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			filter.Attempt = firstArg(args)
			rows := filterRows(streams.Ask(ctx, conn, query.Judgments, filter), func(j contracts.Judgment) bool { return outcome == "" || j.Outcome == outcome })
			return emitEach(a, rows, a.print.Judgment, "No judgment matches. "+a.print.Command("judge --help")+" says how to ask for some.")
		}),
	}
	choiceFlag(cmd, &outcome, "outcome", "only those with this `outcome`: proposed, abstained or failed",
		[]contracts.Outcome{contracts.OutcomeProposed, contracts.OutcomeAbstained, contracts.OutcomeFailed})
	filterFlags(cmd, &filter)
	return a.withLimit(cmd)
}
