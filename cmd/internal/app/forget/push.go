package forget

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// GenerationsErasedIn returns the generations of a log that hold attempts which have been erased from another log. A push must leave
// them out. The other log may never have had those sources under these names, so only this log's views can identify them.
func GenerationsErasedIn(ctx context.Context, log, other *streams.Log) (generations []contracts.Generation, err error) {
	erasures, err := other.Erasures(ctx)
	if err != nil {
		return nil, err
	}
	erased := set{}
	for _, e := range erasures {
		erased.add(e.Attempts...)
	}
	if len(erased) == 0 {
		return nil, nil
	}
	for row, err := range streams.Ask(ctx, log.Conn(), query.Sources, query.SourcesRequest{Replaced: true}) {
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(row.Attempts, erased.has) {
			generations = append(generations, contracts.Generation{Source: contracts.SourceID(row.Subject), Number: row.Generation})
		}
	}
	return generations, nil
}

// CheckErasedIn fails if another log still holds what has been erased from this one, and says how to erase it there.
func CheckErasedIn(ctx context.Context, log, other *streams.Log) error {
	lacking, err := log.ErasuresMissingFrom(ctx, other)
	if err != nil || len(lacking) == 0 {
		return err
	}
	var commands []string
	for _, e := range lacking {
		what := strings.Join(slices.Concat(e.Attempts, e.Runs), " ")
		if e.ByText {
			what = "--containing -"
		}
		commands = append(commands, "'ebo log forget "+what+"'")
	}
	return errors.New("the other log still holds what was erased here; its operator erases that with " + strings.Join(sortedSet(commands), " and "))
}
