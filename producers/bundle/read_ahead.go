package bundle

import (
	"context"
	"iter"

	"golang.org/x/sync/semaphore"

	"github.com/ebo/ebo/contracts/export"
)

const (
	// maxAheadBytes is about how much is read ahead, and pieceBytes what a piece counts for besides its bytes or its full text.
	maxAheadBytes = 4 << 20
	pieceBytes    = 1 << 10
)

// readAhead reads pieces before they are needed, so that the node prepares the next attempts while one is sanitized.
// The function next returns an empty piece at the end. The reading ends with the context.
func readAhead(ctx context.Context, pieces iter.Seq2[export.Piece, error]) (next func() (export.Piece, error)) {
	room := semaphore.NewWeighted(maxAheadBytes)
	queue := make(chan export.Piece, maxAheadBytes/pieceBytes)
	var readErr error
	go func() {
		defer close(queue)
		for piece, err := range pieces {
			if err == nil {
				err = room.Acquire(ctx, sizeOf(piece))
			}
			if readErr = err; err != nil {
				return
			}
			queue <- piece
		}
	}()
	return func() (export.Piece, error) {
		piece, more := <-queue
		if !more {
			return piece, readErr
		}
		room.Release(sizeOf(piece))
		return piece, nil
	}
}

func sizeOf(piece export.Piece) int64 {
	size := pieceBytes + len(piece.Bytes)
	switch {
	case piece.FullText != nil:
		size += len(piece.FullText.Text)
	case piece.Attempt != nil:
		size += pieceBytes * (len(piece.Attempt.Lines) + len(piece.Attempt.Assertions) + 16)
	}
	return int64(min(size, maxAheadBytes))
}
