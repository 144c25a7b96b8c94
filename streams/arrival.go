package streams

import (
	"context"
	"time"
)

// PositionAt returns the position of the last message that arrived before a time, by the server's clock. It searches up to end.
func (l *Log) PositionAt(ctx context.Context, at time.Time, end uint64) (position uint64, err error) {
	for position < end {
		middle := end - (end-position)/2
		m, err := l.next(ctx, ">", middle-1)
		switch {
		case err != nil:
			return 0, err
		case m != nil && m.arrived.Before(at):
			position = middle
		default:
			end = middle - 1
		}
	}
	return position, nil
}
