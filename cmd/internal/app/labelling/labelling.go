// Package labelling is 'ebo label': it reads labels from a command line and a file, and gives them to attempts.
package labelling

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/label"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/streams"
)

// Request says which attempts get which labels. Call [Request.Parse] before [Request.Apply].
type Request struct {
	Filter contracts.Filter
	// From is the file of labels, or "-" for standard input. On names the columns that identify a row's attempt.
	From string
	On   []string
	// All allows labelling every attempt, without naming any and without a filter.
	All    bool
	DryRun bool

	table *label.Table
}

// Parse reads the arguments and the file. Each argument is an attempt, a KEY=VALUE, or the file.
func (r *Request) Parse(args []string, stdin io.Reader) error {
	r.table = &label.Table{}
	// All rows share this map, so a label applies wherever it stands among the arguments.
	labels := map[string]string{}
	for _, arg := range args {
		if err := r.parseArgument(arg, labels); err != nil {
			return err
		}
	}
	namesAttempts := len(r.table.Rows) > 0
	switch {
	case r.From != "" && namesAttempts:
		return contracts.Usagef("give either attempts or a file, not both")
	case r.From != "":
		return r.readFile(labels, stdin)
	case len(r.On) > 0:
		return contracts.Usagef("--on names columns of the file that --from gives")
	case len(labels) == 0:
		return contracts.Usagef("give a label as KEY=VALUE, or a file with --from")
	case !namesAttempts && !r.Filter.Narrows() && !r.All:
		return contracts.Usagef("say which attempts: by id, with a filter such as --where, or with --all")
	case !namesAttempts:
		r.table.Rows = []label.Row{{Labels: labels}}
	}
	return nil
}

func (r *Request) parseArgument(arg string, labels map[string]string) error {
	key, value, isLabel := strings.Cut(arg, "=")
	key = strings.TrimSpace(key)
	switch {
	case r.From == "" && isFile(arg):
		r.From = arg
	case !isLabel:
		r.table.Keys = []string{contracts.AttemptKey}
		r.table.Rows = append(r.table.Rows, label.Row{Key: []string{arg}, Labels: labels})
	case key == "" || projectors.IsReservedKey(key):
		return contracts.Usagef("%q cannot be the key of a label; choose another", key)
	default:
		normalized, err := label.Normalize(key, strings.TrimSpace(value))
		if err != nil {
			return contracts.UsageError(err.Error())
		}
		labels[key] = normalized
	}
	return nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.IsDir()
}

// readFile reads the table from the file, and adds the command line's labels to each of its rows.
func (r *Request) readFile(labels map[string]string, stdin io.Reader) (err error) {
	input := stdin
	if r.From != "-" {
		file, err := os.Open(r.From)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	reader := label.Reader{On: r.On, Reserved: projectors.IsReservedKey}
	if r.table, err = reader.Read(r.From, input); err != nil {
		return err
	}
	hasLabels := false
	for _, row := range r.table.Rows {
		maps.Copy(row.Labels, labels)
		hasLabels = hasLabels || len(row.Labels) > 0
	}
	if !hasLabels {
		return fmt.Errorf("%s: no row has a label beside %s, which names its attempt; add a column, or KEY=VALUE for all rows",
			r.From, strings.Join(r.table.Keys, ", "))
	}
	return nil
}

// Apply stores the labels, unless this is a dry run. A row of a file that matches no attempt is listed in
// the plan, but an attempt that the command line names must exist.
func (r *Request) Apply(ctx context.Context, conn *nats.Conn) (*label.Plan, error) {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	labeller := label.Labeller{Log: log}
	plan, err := labeller.Plan(ctx, r.table, r.Filter)
	if err != nil {
		return nil, err
	}
	if problems := plan.Problems(); r.From == "" && len(problems) > 0 {
		return nil, fmt.Errorf("%s %s, so nothing was labelled; 'ebo attempts' lists them", problems[0].Key, problems[0].Reason)
	}
	if r.DryRun {
		return plan, nil
	}
	return plan, labeller.Apply(ctx, plan)
}
