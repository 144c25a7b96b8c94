// Package settings changes the facts that apply to every attempt in a log: the price table, and the user's own check commands.
package settings

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"mvdan.cc/sh/v3/shell"

	"github.com/ebo/ebo/cmd/internal/pricefile"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// PriceChange is the price table that has been put in use.
type PriceChange struct {
	Table *prices.Table
	// Published is set if a published table was merged into the one in use, and Day is the date of that merge.
	Published *prices.Published
	Day       string
}

// SetPrices uses the prices in a file. A table in ebo's own format replaces the one in use, and a published one updates it.
func SetPrices(ctx context.Context, conn *nats.Conn, path string) (*PriceChange, error) {
	file, err := pricefile.Load(path)
	if err != nil {
		return nil, err
	}
	change := &PriceChange{Table: file.Table, Published: file.Published}
	if file.Published != nil {
		inUse, err := streams.One(ctx, conn, query.Prices, struct{}{})
		if err != nil {
			return nil, err
		}
		change.Day = time.Now().UTC().Format(time.DateOnly)
		change.Table, err = inUse.Update(file.Published, change.Day)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return change, storePrices(ctx, conn, change.Table)
}

// ResetPrices goes back to the built-in price table.
func ResetPrices(ctx context.Context, conn *nats.Conn) (*PriceChange, error) {
	change := &PriceChange{Table: prices.Builtin()}
	return change, storePrices(ctx, conn, change.Table)
}

func storePrices(ctx context.Context, conn *nats.Conn, table *prices.Table) error {
	stored, err := table.Fact()
	if err != nil {
		return err
	}
	return decide(ctx, conn, prices.FactTable, func(*streams.Message) (*prices.Fact, error) { return &stored, nil })
}

// AddCheck makes a command count as a check of a kind: test, build or lint.
// The command is given as its words, or as one string in the shell's syntax.
func AddCheck(ctx context.Context, conn *nats.Conn, kind string, command []string) error {
	return changeCheck(ctx, conn, kind, command)
}

// RemoveCheck removes a command that [AddCheck] added.
func RemoveCheck(ctx context.Context, conn *nats.Conn, command []string) error {
	return changeCheck(ctx, conn, "", command)
}

// changeCheck sets the kind of a command. An empty kind removes the command.
func changeCheck(ctx context.Context, conn *nats.Conn, kind string, words []string) (err error) {
	if len(words) == 1 {
		words, err = shell.Fields(words[0], func(string) string { return "" })
		if err != nil || len(words) == 0 {
			return contracts.Usagef("give one simple command, without pipes or operators")
		}
	}
	return decide(ctx, conn, contracts.FactChecks, func(last *streams.Message) (*[]contracts.CheckCommand, error) {
		before, _ := streams.Fact(last, contracts.FactChecks)
		after := slices.DeleteFunc(before, func(check contracts.CheckCommand) bool { return slices.Equal(check.Words, words) })
		if kind != "" {
			return new(append(after, contracts.CheckCommand{Name: kind, Words: words})), nil
		}
		if len(after) == len(before) {
			return nil, errors.New("that command was never added; 'ebo checks' lists those that were")
		}
		return &after, nil
	})
}

// decide appends a fact under the key that stands for the whole log.
func decide[T any](ctx context.Context, conn *nats.Conn, kind fact.Kind[T], next func(last *streams.Message) (*T, error)) error {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return err
	}
	return streams.Decide(ctx, log, kind, contracts.GlobalKey, next)
}
