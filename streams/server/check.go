package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// erasedSet lists, in order, the positions that erasures name.
type erasedSet []uint64

func (e erasedSet) has(position uint64) bool {
	_, found := slices.BinarySearch(e, position)
	return found
}

// readAtStart selects the blocks that a node is likely to read as it starts: the first, which holds the prices, and the latest.
func readAtStart(index, last int) bool { return index == 1 || index > last-8 }

// nextPass returns the options for the next update of the parity. Once a minute one random block is read again, because a
// failing disk corrupts a file without changing its time.
func (s *Server) nextPass() parityPass {
	if time.Since(s.sampled) < time.Minute {
		return parityPass{}
	}
	s.sampled = time.Now()
	pick := rand.Int()
	return parityPass{recheck: func(index, last int) bool { return index == 1+pick%last }}
}

// erasedInFiles returns a function that reads the erased positions from the files, for use while the server is not running.
func (s *Server) erasedInFiles(ctx context.Context) func() (erasedSet, error) {
	return sync.OnceValues(func() (erasedSet, error) {
		log, err := ReadFiles(ctx, s.dir, Quick)
		if err != nil {
			return nil, err
		}
		return log.ErasedPositions(ctx)
	})
}

// updateParity checks the blocks and updates their parity. It marks the log as damaged if a block is.
func (s *Server) updateParity(ctx context.Context, pass parityPass) error {
	pass.readErased = func() (erasedSet, error) { return s.Log.ErasedPositions(ctx) }
	err := s.parity.update(pass)
	if found, ok := errors.AsType[streams.DamageError](err); ok {
		return s.Log.MarkDamaged(string(found))
	}
	return err
}

// CheckFiles reads every block, and fails with [streams.ErrDamaged] if one is corrupt. Once it has returned nil, the
// parity on disk covers every message, and contains none that has been erased.
func (s *Server) CheckFiles(ctx context.Context) error {
	return s.updateParity(ctx, parityPass{recheck: func(int, int) bool { return true }, flush: true})
}

// Verify is like [streams.Log.Verify]. If a block is corrupt it reads the files directly, because the server would truncate that block.
func (s *Server) Verify(ctx context.Context, known []contracts.Tail) (query.LogVerification, error) {
	log := s.Log
	err := s.CheckFiles(ctx)
	if errors.Is(err, streams.ErrDamaged) {
		log, err = ReadFiles(ctx, s.dir, Thorough)
	}
	if err != nil {
		return query.LogVerification{}, err
	}
	return log.Verify(ctx, known)
}
