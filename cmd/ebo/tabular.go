package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/atomicfile"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/cmd/internal/tabular"
	"github.com/ebo/ebo/contracts"
)

// tableOptions say whether rows are written as CSV or Parquet, and to which file.
type tableOptions struct {
	format *string
	out    string
}

func (a *app) tableFlags(cmd *cobra.Command) *tableOptions {
	o := &tableOptions{format: a.formatFlag(cmd, "table", "json", "csv", "parquet")}
	cmd.Flags().StringVar(&o.out, "out", "", "write CSV or Parquet to this `file`, whose ending may stand for --format")
	checkFormat := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if *o.format == "" {
			*o.format = strings.ToLower(strings.TrimPrefix(filepath.Ext(o.out), "."))
		}
		switch {
		case o.out != "" && !o.enabled():
			return contracts.Usagef("--out needs --format csv or parquet")
		case o.out == "" && *o.format == "parquet" && isTerminal(os.Stdout):
			return contracts.Usagef("Parquet is not text; give --out FILE, or redirect the output")
		}
		return checkFormat(cmd, args)
	}
	return o
}

func (o *tableOptions) enabled() bool { return *o.format == "csv" || *o.format == "parquet" }

func writeTable[T any](a *app, o *tableOptions, columns []tabular.Column[T], rows iter.Seq2[T, error]) error {
	rows = limitRows(rows, a.limit)
	write := func(out io.Writer) error {
		if *o.format == "parquet" {
			return tabular.Parquet(out, columns, rows)
		}
		if o.out == "" && isTerminal(os.Stdout) {
			return tabular.CSV(out, columns, rows, render.Safe)
		}
		return tabular.CSV(out, columns, rows, nil)
	}
	if o.out == "" {
		return write(a.out)
	}
	err := atomicfile.Write(o.out, atomicfile.Private, func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 64<<10)
		return errors.Join(write(buffered), buffered.Flush())
	})
	if errors.Is(err, atomicfile.ErrNotRegular) {
		return fmt.Errorf("%w; leave out --out, and redirect the output", err)
	}
	return err
}
