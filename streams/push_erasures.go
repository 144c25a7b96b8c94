package streams

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
)

// ErasuresMissingFrom returns those of the log's erasures that cover a message which another log still has. A publisher,
// who cannot erase in the other log, may use it.
func (l *Log) ErasuresMissingFrom(ctx context.Context, other *Log) (missing []contracts.Erasure, err error) {
	erasures, err := l.Erasures(ctx)
	if err != nil || len(erasures) == 0 {
		return nil, err
	}
	subjects, err := other.subjects(ctx)
	if err != nil {
		return nil, err
	}
	byID := map[string]string{}
	for _, subject := range subjects {
		byID[contracts.SourceID(subject)] = subject
	}
	for _, e := range erasures {
		ids := slices.Concat(e.Sources, e.Refused)
		for _, generation := range e.Generations {
			ids = append(ids, generation.Source)
		}
		var patterns []string
		for _, id := range ids {
			if byID[id] != "" {
				patterns = append(patterns, byID[id])
			}
		}
		if len(e.Runs) > 0 {
			patterns = append(patterns, contracts.FactPattern(verification.Fact))
		}
		found, err := other.hasCovered(ctx, NewErasureFilter([]contracts.Erasure{e}), patterns)
		if err != nil {
			return nil, err
		}
		if found {
			missing = append(missing, e.Portable())
		}
	}
	return missing, nil
}

// hasCovered reports whether the filter covers any message whose subject matches one of the patterns.
func (l *Log) hasCovered(ctx context.Context, filter *ErasureFilter, patterns []string) (bool, error) {
	for _, pattern := range patterns {
		for m, err := range l.On(ctx, pattern) {
			if err != nil || filter.Apply(m) != m {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// subjects lists the subjects that have a message.
func (l *Log) subjects(ctx context.Context) ([]string, error) {
	stream, err := l.describe(ctx)
	if err != nil {
		return nil, err
	}
	info, err := request(ctx, l.conn, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		return stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	})
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(info.State.Subjects)), nil
}
