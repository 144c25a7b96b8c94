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

// correct returns the record that a damaged range was before one of its bits flipped. It tries each bit
// against the checksum, so its time grows with the square of the size; above limit it tries only the framing.
func (b block) correct(ctx context.Context, damaged record, limit int) (record, bool) {
	if r, ok := b.correctFraming(damaged); ok {
		return r, true
	}
	if !damaged.framed() {
		return record{}, false
	}
	r := record{damaged.offset, bytes.Clone(damaged.raw)}
	if wrong := r.checksum(b.digest()) ^ r.storedChecksum(); bits.OnesCount64(wrong) == 1 {
		flip(r.raw[len(r.raw)-checksumSize:], bits.TrailingZeros64(wrong))
		return r, true
	}
	if len(r.raw) > limit {
		return record{}, false
	}
	bit, found := b.search(ctx, r)
	if !found {
		return record{}, false
	}
	if inSubject := 8 * len(r.subject()); bit < inSubject {
		flip(r.subject(), bit)
	} else {
		flip(r.body(), bit-inSubject)
	}
	return r, true
}

// correctFraming tries each bit of the record's head and of its header's length.
func (b block) correctFraming(damaged record) (record, bool) {
	if len(damaged.raw) < recordHead+checksumSize {
		return record{}, false
	}
	r, digest := record{damaged.offset, bytes.Clone(damaged.raw)}, b.digest()
	fields := [][]byte{r.raw[:recordHead]}
	if r.hasHeader() && r.bodyStart() <= len(r.raw) {
		fields = append(fields, r.raw[r.subjectEnd():r.bodyStart()])
	}
	for _, field := range fields {
		for bit := range 8 * len(field) {
			flip(field, bit)
			// A header that ends elsewhere may pass as sent so, and is no correction.
			if r.intact(digest) && (!r.hasHeader() || bytes.HasSuffix(r.body()[:r.headerLength()], []byte("\r\n\r\n"))) {
				return r, true
			}
			flip(field, bit)
		}
	}
	return record{}, false
}

// search finds the bit, of the subject followed by the body, whose flip gives the stored checksum.
// It starts at the end, where a try has the least to hash again.
func (b block) search(ctx context.Context, r record) (bit int, found bool) {
	content, want := slices.Concat(r.subject(), r.body()), r.storedChecksum()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		tried   atomic.Int64
		result  atomic.Pointer[int]
		workers sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			before, try := b.digest(), b.digest()
			for ctx.Err() == nil {
				done := int(tried.Add(1))
				at := len(content) - done
				if at < 0 {
					return
				}
				streams.Report(ctx, streams.Progress{Task: "looking for a flipped bit", Done: uint64(done), Total: uint64(len(content))})
				before.Reset()
				_, _ = before.Write(r.raw[4:20])
				_, _ = before.Write(content[:at])
				for i := range 8 {
					*try = *before
					_, _ = try.Write([]byte{content[at] ^ 1<<i})
					_, _ = try.Write(content[at+1:])
					if try.Sum64() == want {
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

func flip(data []byte, bit int) { data[bit/8] ^= 1 << (bit % 8) }
