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

// erased lists, in order, the positions that erasures name.
type erased []uint64

func (e erased) has(position uint64) bool {
	_, found := slices.BinarySearch(e, position)
	return found
}

// readAtStart picks the blocks that a node is likely to read as it starts: the first, with the prices, and the latest.
func readAtStart(index, last int) bool { return index == 1 || index > last-8 }

// nextPass has one block checked at random each minute, as a failing disk changes no file's time.
func (s *Server) nextPass() parityPass {
	if time.Since(s.sampled) < time.Minute {
		return parityPass{}
	}
	s.sampled = time.Now()
	pick := rand.Int()
	return parityPass{recheck: func(index, last int) bool { return index == 1+pick%last }}
}

// erasedInFiles reads the erasures while the server does not run.
func (s *Server) erasedInFiles(ctx context.Context) func() (erased, error) {
	return sync.OnceValues(func() (erased, error) {
		log, err := ReadFiles(ctx, s.dir, Quick)
		if err != nil {
			return nil, err
		}
		return log.ErasedPositions(ctx)
	})
}

// updateParity marks the log as damaged if one of its files is.
func (s *Server) updateParity(ctx context.Context, pass parityPass) error {
	pass.erased = func() (erased, error) { return s.Log.ErasedPositions(ctx) }
	err := s.parity.update(pass)
	if found, ok := errors.AsType[streams.DamageError](err); ok {
		return s.Log.MarkDamaged(string(found))
	}
	return err
}

// CheckFiles reads every block, and fails with [streams.ErrDamaged] if one is corrupt. Once it has
// returned nil, the parity on disk covers every message, and holds none that has been removed.
func (s *Server) CheckFiles(ctx context.Context) error {
	return s.updateParity(ctx, parityPass{recheck: func(int, int) bool { return true }, flush: true})
}

// Verify is like [streams.Log.Verify], and keeps the server from reading a corrupt block, which it would truncate.
func (s *Server) Verify(ctx context.Context, known []contracts.Tail) (query.LogVerification, error) {
	log, err := s.Log, s.CheckFiles(ctx)
	if errors.Is(err, streams.ErrDamaged) {
		log, err = ReadFiles(ctx, s.dir, Thorough)
	}
	if err != nil {
		return query.LogVerification{}, err
	}
	return log.Verify(ctx, known)
}
