package server

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/minio/highwayhash"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/streams"
)

// JetStream keeps a stream in numbered block files, each a series of records (filestore.go in nats-server):
//
//	length(4) position(8) time(8) subject length(2) subject [header length(4) header] payload checksum(8)
//
// Numbers are little-endian. The checksum covers everything except the three lengths. The server truncates a file at its
// first corrupt record, so ebo checks these files before the server opens them.
const (
	recordHeadSize = 22
	checksumSize   = 8

	hasHeaderBit = 1 << 31 // of the length
	erasedBit    = 1 << 63 // of the position: the record has been overwritten with random bytes
	tombstoneBit = 1 << 62 // of the position: the message at that position is deleted
)

func streamDir(dir string) string {
	return filepath.Join(dir, "jetstream", "$G", "streams", streams.StreamName)
}

func blockPath(dir string, index int) string {
	return filepath.Join(streamDir(dir), "msgs", blockName(index))
}

func blockName(index int) string { return strconv.Itoa(index) + ".blk" }

// listBlocks returns the block files in a log's folder, by block number.
func listBlocks(dir string) (map[int]fs.FileInfo, error) {
	entries, err := os.ReadDir(filepath.Dir(blockPath(dir, 0)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	blocks := map[int]fs.FileInfo{}
	for _, entry := range entries {
		number, isBlock := strings.CutSuffix(entry.Name(), ".blk")
		index, err := strconv.Atoi(number)
		if !isBlock || err != nil {
			continue
		}
		info, err := entry.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		blocks[index] = info
	}
	return blocks, nil
}

// block is the content of a block file.
type block struct {
	index int
	data  []byte
}

// readBlock reads a block into buf. A block without a file is empty.
func readBlock(dir string, index int, buf []byte) (block, error) {
	file, err := os.Open(blockPath(dir, index))
	if errors.Is(err, fs.ErrNotExist) {
		return block{index, buf[:0]}, nil
	}
	if err != nil {
		return block{}, err
	}
	defer func() { _ = file.Close() }()
	content := bytes.NewBuffer(buf[:0])
	if info, err := file.Stat(); err == nil {
		content.Grow(int(info.Size()) + bytes.MinRead)
	}
	_, err = content.ReadFrom(file)
	return block{index, content.Bytes()}, err
}

// record is a range of a block's bytes. It holds exactly one record unless the bytes are damaged.
type record struct {
	offset int
	raw    []byte
}

// records divides a block into the records that are intact, and the damaged ranges between them.
func (b block) records() (intact, damaged []record) {
	digest := b.digest()
	damagedFrom := 0
	for offset := 0; offset < len(b.data); {
		r := record{offset, b.data[offset:]}
		r.raw = r.raw[:min(len(r.raw), r.length())]
		if !r.intact(digest) {
			offset++
			continue
		}
		if damagedFrom < offset {
			damaged = append(damaged, record{damagedFrom, b.data[damagedFrom:offset]})
		}
		intact = append(intact, r)
		offset += len(r.raw)
		damagedFrom = offset
	}
	if damagedFrom < len(b.data) {
		damaged = append(damaged, record{damagedFrom, b.data[damagedFrom:]})
	}
	return intact, damaged
}

// isPartialWrite reports whether a damaged range of the log's last block is a write that is under way, or that a crash has
// cut short. Such a write has not been acknowledged.
func (b block) isPartialWrite(r record) bool {
	if r.offset+len(r.raw) < len(b.data) {
		return false
	}
	if _, flipped := b.correctFraming(r); flipped {
		return false
	}
	cutShort := len(r.raw) < recordHeadSize || r.length() > len(r.raw)
	allZeros := len(bytes.Trim(r.raw, "\x00")) == 0
	return cutShort || allZeros
}

// digest returns the hash function for the checksums of the block's records.
func (b block) digest() *highwayhash.Digest64 {
	return keyedDigest(fmt.Sprintf("%s-%d", streams.StreamName, b.index))
}

func keyedDigest(name string) *highwayhash.Digest64 {
	key := sha256.Sum256([]byte(name))
	digest, _ := highwayhash.NewDigest64(key[:]) // It fails only on a key of another size.
	return digest
}

// length is the number of bytes that the record claims to have.
func (r record) length() int {
	if len(r.raw) < recordHeadSize {
		return 0
	}
	return int(binary.LittleEndian.Uint32(r.raw) &^ hasHeaderBit)
}

func (r record) hasHeader() bool  { return binary.LittleEndian.Uint32(r.raw)&hasHeaderBit != 0 }
func (r record) sequence() uint64 { return binary.LittleEndian.Uint64(r.raw[4:]) }
func (r record) position() uint64 { return r.sequence() &^ (erasedBit | tombstoneBit) }
func (r record) isErased() bool   { return r.sequence()&erasedBit != 0 }

func (r record) isTombstone() bool { return r.sequence()&tombstoneBit != 0 }
func (r record) isMessage() bool   { return !r.isErased() && !r.isTombstone() && r.position() != 0 }
func (r record) arrived() int64    { return int64(binary.LittleEndian.Uint64(r.raw[12:])) }
func (r record) subjectEnd() int   { return recordHeadSize + int(binary.LittleEndian.Uint16(r.raw[20:])) }
func (r record) subject() []byte   { return r.raw[recordHeadSize:r.subjectEnd()] }

// bodyStart is the offset of the header, or of the payload if there is none.
func (r record) bodyStart() int {
	if r.hasHeader() {
		return r.subjectEnd() + 4
	}
	return r.subjectEnd()
}

func (r record) body() []byte { return r.raw[r.bodyStart() : len(r.raw)-checksumSize] }

func (r record) headerLength() uint32 {
	if !r.hasHeader() {
		return 0
	}
	return binary.LittleEndian.Uint32(r.raw[r.subjectEnd():])
}

// wellFramed reports whether the record's lengths agree with its bytes.
func (r record) wellFramed() bool {
	if len(r.raw) < recordHeadSize+checksumSize || r.length() != len(r.raw) || r.bodyStart() > len(r.raw)-checksumSize {
		return false
	}
	if !r.hasHeader() {
		return true
	}
	if int64(r.headerLength()) > int64(len(r.body())) {
		return false
	}
	// A header ends with an empty line. The checksum does not cover the header's length, so that length counts as damaged if
	// it differs from the end of the empty line by one bit. Any other difference means that the header was sent that way.
	end, found := r.headerEnd()
	return !found || bits.OnesCount32(r.headerLength()^end) != 1
}

// headerEnd returns where the body's first empty line ends.
func (r record) headerEnd() (end uint32, found bool) {
	const emptyLine = "\r\n\r\n"
	start := bytes.Index(r.body(), []byte(emptyLine))
	return uint32(start + len(emptyLine)), start >= 0
}

func (r record) headerEndsAtEmptyLine() bool {
	end, found := r.headerEnd()
	return found && end == r.headerLength()
}

func (r record) checksum(digest *highwayhash.Digest64) uint64 {
	digest.Reset()
	_, _ = digest.Write(r.raw[4:20])
	_, _ = digest.Write(r.subject())
	_, _ = digest.Write(r.body())
	return digest.Sum64()
}

func (r record) storedChecksum() uint64 {
	return binary.LittleEndian.Uint64(r.raw[len(r.raw)-checksumSize:])
}

func (r record) intact(digest *highwayhash.Digest64) bool {
	// No log reaches such a position, so most random bytes are rejected without hashing them.
	const maxPosition = 1 << 48
	return len(r.raw) >= recordHeadSize && r.position() < maxPosition && r.wellFramed() && r.checksum(digest) == r.storedChecksum()
}

// message decodes a well-framed record. The message shares the record's bytes.
func (r record) message() *jetstream.RawStreamMsg {
	m := &jetstream.RawStreamMsg{
		Sequence: r.position(), Subject: string(r.subject()), Data: r.body()[r.headerLength():], Time: time.Unix(0, r.arrived()).UTC(),
	}
	if r.hasHeader() {
		m.Header, _ = nats.DecodeHeadersMsg(r.body()[:r.headerLength()]) // A header that cannot be parsed counts as none.
	}
	return m
}
