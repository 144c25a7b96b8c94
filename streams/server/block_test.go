package server

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/google/go-cmp/cmp"
)

// frame returns a record of the first block, as JetStream writes it.
func frame(position uint64, header string, payload []byte) []byte {
	raw := binary.LittleEndian.AppendUint64(make([]byte, 4), position)
	raw = binary.LittleEndian.AppendUint64(raw, 1)
	raw = append(binary.LittleEndian.AppendUint16(raw, uint16(len(source))), source...)
	raw = append(binary.LittleEndian.AppendUint32(raw, uint32(len(header))), header...)
	raw = append(append(raw, payload...), make([]byte, checksumSize)...)
	binary.LittleEndian.PutUint32(raw, uint32(len(raw))|hasHeaderBit)
	binary.LittleEndian.PutUint64(raw[len(raw)-checksumSize:], record{raw: raw}.checksum(block{index: 1}.digest()))
	return raw
}

const sampleHeader = "NATS/1.0\r\nEbo-Offset: 0\r\n\r\n"

func FuzzBlockRecords(f *testing.F) {
	f.Add(frame(1, sampleHeader, []byte("{}\n"))[:40], sampleHeader)
	f.Add(frame(1, sampleHeader, nil), "NATS/1.0 5\r\n\r\n")
	f.Fuzz(func(t *testing.T, junk []byte, header string) {
		last := frame(3, sampleHeader, []byte("last"))
		b := block{index: 1, data: slices.Concat(junk, frame(2, header, nil), last)}
		intact, damaged := b.records()
		var joined []byte
		for _, r := range slices.SortedFunc(slices.Values(slices.Concat(intact, damaged)), func(x, y record) int { return x.offset - y.offset }) {
			joined = append(joined, r.raw...)
		}
		if !bytes.Equal(joined, b.data) || len(intact) == 0 || !bytes.Equal(intact[len(intact)-1].raw, last) {
			t.Fatal("the records do not cover the block, or the one after the damage is lost")
		}
		for _, r := range intact {
			if m := r.message(); !bytes.Contains(r.raw, m.Data) {
				t.Errorf("the message at offset %d has bytes from outside its record", r.offset)
			}
		}
		for _, r := range damaged {
			if b.isPartialWrite(r) {
				t.Errorf("damage at offset %d, before an intact record, passes for a partial write", r.offset)
			}
		}
	})
}

func FuzzFlippedBitIsCorrected(f *testing.F) {
	f.Add([]byte("{}\n"), uint16(31))
	// With this bit of the header's length flipped, another flip would move the payload into the header.
	f.Add([]byte("\r\n"), uint16(8*(recordHeadSize+len(source))+2))
	f.Fuzz(func(t *testing.T, payload []byte, bit uint16) {
		want := frame(1, sampleHeader, payload[:min(len(payload), 200)])
		b := block{index: 1, data: bytes.Clone(want)}
		flipBit(b.data, int(bit)%(8*len(want)))
		intact, damaged := b.records()
		if len(intact) != 0 {
			t.Fatal("the flip is not noticed")
		}
		if got, ok := b.correct(t.Context(), damaged[0], len(want)); !ok || !bytes.Equal(got.raw, want) {
			t.Errorf("corrected: %v\n%s", ok, cmp.Diff(want, got.raw))
		}
	})
}

// FuzzParityFile changes one byte of a parity file, and cuts it.
func FuzzParityFile(f *testing.F) {
	f.Add([]byte("first block"), []byte("second"), uint16(40), byte(0), byte(0))
	f.Add([]byte("first"), []byte("second block"), uint16(40), byte(1), byte(3))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, lost, kept []byte, at uint16, change, cut byte) {
		g := &parityGroup{Blocks: map[int]blockSummary{}}
		for i, data := range [][]byte{lost, kept} {
			g.Blocks[i+1] = blockSummary{Size: len(data), Hash: xxhash.Sum64(data)}
			g.add(data, 0)
		}
		check(t, os.MkdirAll(filepath.Dir(blockPath(dir, 2)), 0o700))
		check(t, os.WriteFile(blockPath(dir, 2), kept, 0o600))
		check(t, g.save(dir, 0))
		file, err := os.ReadFile(parityPath(dir, 0))
		check(t, err)
		file[int(at)%len(file)] ^= change
		check(t, os.WriteFile(parityPath(dir, 0), file[:max(len(file)-int(cut), 0)], 0o600))
		got, mayFail := rebuildBlock(dir, 1).data, change != 0 || cut != 0
		if !bytes.Equal(got, lost) && (len(got) > 0 || !mayFail) {
			t.Errorf("rebuilt %q, want %q", got, lost)
		}
	})
}
