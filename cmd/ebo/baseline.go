package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/app/baseline"
	"github.com/ebo/ebo/cmd/internal/atomicfile"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// baselineSampleOptions select the runs that are recorded in a baseline, or checked against one.
type baselineSampleOptions struct {
	filter   contracts.Filter
	evidence string
}

func (o *baselineSampleOptions) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.evidence, "evidence", "", "a YAML or JSON `file` with further results, by criterion")
	filterFlags(cmd, &o.filter)
}

func (o *baselineSampleOptions) samples(ctx context.Context, conn *nats.Conn) ([]*query.BaselineSample, error) {
	samples, err := streams.All(ctx, conn, query.BaselineSamples, o.filter)
	if err == nil && o.evidence != "" {
		err = baseline.AddEvidence(samples, o.evidence)
	}
	return samples, err
}

func baselineCommand(a *app) *cobra.Command {
	return parentCommand("baseline", "Record what runs achieved, and fail CI when later ones fall behind", baselineRecordCommand(a), baselineCheckCommand(a))
}

func baselineRecordCommand(a *app) *cobra.Command {
	var o baselineSampleOptions
	cmd := &cobra.Command{
		Use:     "record FILE",
		Short:   "Add the runs that pass the filters to a baseline's file",
		Example: "  ebo baseline record baseline.json --where study=parser-fix --where condition=a",
		Args:    oneArg("the baseline's FILE, which is made if need be"),
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			samples, err := o.samples(ctx, conn)
			if err != nil {
				return err
			}
			return a.recordBaseline(args[0], samples)
		}),
	}
	o.flags(cmd)
	return cmd
}

func (a *app) recordBaseline(path string, samples []*query.BaselineSample) error {
	b, err := baseline.Load(path, true)
	if err != nil {
		return err
	}
	if err := b.Record(samples); err != nil {
		return err
	}
	data, err := b.Bytes()
	if err == nil {
		err = atomicfile.WriteBytes(path, data)
	}
	if err != nil {
		return err
	}
	return emit(a, baseline.NewRecorded(path, samples, b), a.print.BaselineRecorded)
}

func baselineCheckCommand(a *app) *cobra.Command {
	var (
		o     baselineSampleOptions
		check baselineCheckOptions
	)
	cmd := &cobra.Command{
		Use:   "check FILE --thresholds FILE",
		Short: "Hold the runs that pass the filters against a baseline; exit 1 unless they pass",
		Long: "Hold new runs against a baseline, task by task. The thresholds are a YAML or JSON file:\n\n" +
			"  minSamples: 3\n  limits:\n    acceptance: {maxDrop: 0.1}\n    duration_seconds: {maxRisePercent: 25}",
		Example: "  ebo baseline check baseline.json --thresholds limits.yaml --markdown summary.md --junit results.xml",
		Args: func(cmd *cobra.Command, args []string) error {
			if check.thresholds == "" {
				return contracts.Usagef("give the file of limits with --thresholds")
			}
			return oneArg("the baseline's FILE")(cmd, args)
		},
		RunE: a.withConn(streams.Analyst, func(ctx context.Context, conn *nats.Conn, args []string) error {
			return check.run(a, args[0], func() ([]*query.BaselineSample, error) { return o.samples(ctx, conn) })
		}),
	}
	check.flags(cmd)
	o.flags(cmd)
	return cmd
}

// baselineCheckOptions name the files that a check against a baseline reads and writes.
type baselineCheckOptions struct{ thresholds, markdown, junit string }

func (o *baselineCheckOptions) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.thresholds, "thresholds", "", "the YAML or JSON `file` of limits")
	cmd.Flags().StringVar(&o.markdown, "markdown", "", "also write the result to this `file`, as Markdown")
	cmd.Flags().StringVar(&o.junit, "junit", "", "also write the result to this `file`, as JUnit XML")
}

func (o *baselineCheckOptions) run(a *app, path string, loadSamples func() ([]*query.BaselineSample, error)) error {
	b, err := baseline.Load(path, false)
	limits, limitsErr := baseline.LoadThresholds(o.thresholds)
	if err := errors.Join(err, limitsErr); err != nil {
		return err
	}
	samples, err := loadSamples()
	if err != nil {
		return err
	}
	result := b.Check(samples, limits)
	err = errors.Join(
		emit(a, result, a.print.BaselineCheck),
		writeResult(o.markdown, result, render.BaselineMarkdown),
		writeResult(o.junit, result, render.BaselineJUnit),
	)
	if err == nil && !result.Succeeded {
		return fmt.Errorf("the check against %s ends in %s", path, result.Status)
	}
	return err
}

func writeResult(path string, result *baseline.Result, write func(io.Writer, *baseline.Result)) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	write(&text, result)
	return atomicfile.WriteBytes(path, text.Bytes())
}
