package sqlite

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
)

// The layout of the write-ahead log is in https://sqlite.org/fileformat2.html#walformat.
const (
	walHeaderSize   = 32
	frameHeaderSize = 24
	// walMagic has its lowest bit set if the checksums read words as big-endian.
	walMagic    = 0x377f0682
	minPageSize = 512
	maxPageSize = 1 << 16
)

// WALIndex says where a write-ahead log has the latest committed version of each page. The zero value is empty.
// If it is used again for the same log, only the new frames are read.
type WALIndex struct {
	header [walHeaderSize]byte
	// pages holds the offset in the log of each page's content, by the page's number.
	pages map[int64]int64
	// end and checksum are those after the last commit, which left the database with pageCount pages.
	end       int64
	checksum  checksum
	pageCount int64
}

type checksum [2]uint32

// readWALHeader returns zeros for a log without a whole header.
func readWALHeader(wal io.ReaderAt) (header [walHeaderSize]byte, err error) {
	_, err = wal.ReadAt(header[:], 0)
	if errors.Is(err, io.EOF) {
		return [walHeaderSize]byte{}, nil
	}
	return header, err
}

func (x *WALIndex) pageSize() int64 { return int64(binary.BigEndian.Uint32(x.header[8:])) }

func (x *WALIndex) extend(sum checksum, data []byte) checksum {
	bigEndian := x.header[3]&1 == 1
	for ; len(data) >= 8; data = data[8:] {
		first, second := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if bigEndian {
			first, second = binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])
		}
		sum[0] += first + sum[1]
		sum[1] += second + sum[0]
	}
	return sum
}

func storedChecksum(data []byte) checksum {
	return checksum{binary.BigEndian.Uint32(data), binary.BigEndian.Uint32(data[4:])}
}

func (x *WALIndex) hasValidHeader() bool {
	size := x.pageSize()
	validSize := size >= minPageSize && size <= maxPageSize && size&(size-1) == 0
	return validSize && binary.BigEndian.Uint32(x.header[:])&^1 == walMagic && x.extend(checksum{}, x.header[:24]) == storedChecksum(x.header[24:])
}

// update adds the transactions that have been committed since. Like SQLite, it takes the first invalid frame for the log's end.
func (x *WALIndex) update(wal io.ReaderAt) error {
	header, err := readWALHeader(wal)
	if err != nil {
		return err
	}
	if header != x.header {
		*x = WALIndex{header: header, pages: map[int64]int64{}, end: walHeaderSize, checksum: storedChecksum(header[24:])}
	}
	if !x.hasValidHeader() {
		return nil
	}
	frames := bufio.NewReaderSize(io.NewSectionReader(wal, x.end, math.MaxInt64-x.end), 2*maxPageSize)
	frame := make([]byte, frameHeaderSize+x.pageSize())
	uncommitted, sum := map[int64]int64{}, x.checksum
	for offset := x.end; ; offset += int64(len(frame)) {
		_, err := io.ReadFull(frames, frame)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		sum = x.extend(x.extend(sum, frame[:8]), frame[frameHeaderSize:])
		sameSalt := string(frame[8:16]) == string(header[16:24])
		if !sameSalt || sum != storedChecksum(frame[16:]) {
			return nil
		}
		uncommitted[int64(binary.BigEndian.Uint32(frame))] = offset + frameHeaderSize
		if pageCount := binary.BigEndian.Uint32(frame[4:]); pageCount != 0 {
			maps.Copy(x.pages, uncommitted)
			clear(uncommitted)
			x.end, x.checksum, x.pageCount = offset+int64(len(frame)), sum, int64(pageCount)
		}
	}
}
