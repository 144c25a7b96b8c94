package server

import (
	"bytes"
	"context"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ebo/ebo/streams"
)

// correct recovers a record in which one bit has flipped. It tries each bit against the checksum, so its time grows with
// the square of the record's size. In a record larger than limit it tries only the framing and the checksum itself.
func (b block) correct(ctx context.Context, damaged record, limit int) (record, bool) {
	if r, ok := b.correctFraming(damaged); ok {
		return r, true
	}
	if !damaged.wellFramed() {
		return record{}, false
	}
	r := record{damaged.offset, bytes.Clone(damaged.raw)}
	if difference := r.checksum(b.digest()) ^ r.storedChecksum(); bits.OnesCount64(difference) == 1 {
		flipBit(r.raw[len(r.raw)-checksumSize:], bits.TrailingZeros64(difference))
		return r, true
	}
	if len(r.raw) > limit {
		return record{}, false
	}
	bit, found := b.findFlippedBit(ctx, r)
	if !found {
		return record{}, false
	}
	if subjectBits := 8 * len(r.subject()); bit < subjectBits {
		flipBit(r.subject(), bit)
	} else {
		flipBit(r.body(), bit-subjectBits)
	}
	return r, true
}

// correctFraming tries each bit of the record's fixed fields and of its header's length.
func (b block) correctFraming(damaged record) (record, bool) {
	if len(damaged.raw) < recordHeadSize+checksumSize {
		return record{}, false
	}
	r := record{damaged.offset, bytes.Clone(damaged.raw)}
	digest := b.digest()
	fields := [][]byte{r.raw[:recordHeadSize]}
	if r.hasHeader() && r.bodyStart() <= len(r.raw) {
		fields = append(fields, r.raw[r.subjectEnd():r.bodyStart()])
	}
	for _, field := range fields {
		for bit := range 8 * len(field) {
			flipBit(field, bit)
			// A wrong header length can pass as intact, so a correction must make the header end with the first empty line.
			if r.intact(digest) && (!r.hasHeader() || r.headerEndsAtEmptyLine()) {
				return r, true
			}
			flipBit(field, bit)
		}
	}
	return record{}, false
}

// findFlippedBit finds the bit, in the subject followed by the body, whose flip gives the stored checksum. It starts at
// the end, where each try has the least to hash.
func (b block) findFlippedBit(ctx context.Context, r record) (bit int, found bool) {
	content := slices.Concat(r.subject(), r.body())
	want := r.storedChecksum()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		tried   atomic.Int64
		result  atomic.Pointer[int]
		workers sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			prefix, candidate := b.digest(), b.digest()
			for ctx.Err() == nil {
				done := int(tried.Add(1))
				at := len(content) - done
				if at < 0 {
					return
				}
				streams.Report(ctx, streams.Progress{Task: "looking for a flipped bit", Done: uint64(done), Total: uint64(len(content))})
				prefix.Reset()
				_, _ = prefix.Write(r.raw[4:20])
				_, _ = prefix.Write(content[:at])
				for i := range 8 {
					*candidate = *prefix
					_, _ = candidate.Write([]byte{content[at] ^ 1<<i})
					_, _ = candidate.Write(content[at+1:])
					if candidate.Sum64() == want {
						result.Store(new(8*at + i))
						stop()
					}
				}
			}
		})
	}
	workers.Wait()
	if result.Load() == nil {
		return 0, false
	}
	return *result.Load(), true
}

func flipBit(data []byte, bit int) { data[bit/8] ^= 1 << (bit % 8) }
