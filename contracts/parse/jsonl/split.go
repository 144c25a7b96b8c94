package jsonl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
)

// MaxRecord is the size of the largest record that is read. A larger one is
// stored like any other bytes, and reported as malformed.
const MaxRecord = 256 << 20

// Place is the location of a record in its source. Lines count from 1.
type Place struct {
	Offset int64
	Line   int
}

// Sink receives the records that a [Splitter] finds.
type Sink interface {
	// Record receives bytes that may be one JSON value. If it returns [ErrSyntax], the splitter looks for a shorter
	// value, and calls Malformed if there is none.
	Record(value []byte, at Place) error
	Malformed(text []byte, at Place, cause string)
	// Reread returns earlier bytes of the source. A splitter keeps none, so that
	// its state stays small however long an unfinished record is.
	Reread(from, to int64) ([]byte, error)
}

// Splitter finds the same records in a source however its bytes are chunked.
//
// A complete JSON object ends a record, with or without a newline. Anything else
// is malformed up to the end of its line. The fields are its whole state, and
// may be saved between chunks.
type Splitter struct {
	// Document is set where newlines do not end a record, and arrays are records too.
	Document bool
	Limit    int64 // MaxRecord if zero

	Size  int64 // bytes fed so far
	Start int64 // where the unfinished record starts; Size if there is none
	Lines int   // line ends before Start
	Scan  scanner
	// Skipping is set inside a record that was reported as too large.
	Skipping bool
}

// Torn reports whether the bytes so far end inside a record.
func (s *Splitter) Torn() bool { return s.Start < s.Size }

// Feed reads the source's next bytes. If final, their end also ends a record.
func (s *Splitter) Feed(chunk []byte, final bool, sink Sink) error {
	// An unfinished record is copied together with its chunk, so that chunk ends with the record's line.
	if lineLength := bytes.IndexByte(chunk, '\n') + 1; s.Torn() && !s.Document && 0 < lineLength && lineLength < len(chunk) {
		if err := s.feed(chunk[:lineLength], false, sink); err != nil {
			return err
		}
		chunk = chunk[lineLength:]
	}
	return s.feed(chunk, final, sink)
}

func (s *Splitter) feed(chunk []byte, final bool, sink Sink) error {
	at := s.Size
	s.Size += int64(len(chunk))
	if s.Start < at || s.Skipping {
		end := s.endOfUnfinished(chunk)
		switch {
		case s.Skipping && end < 0:
			s.consume(chunk, len(chunk))
			return nil
		case s.Skipping:
			chunk = s.consume(chunk, end)
			s.Skipping = false
		case end < 0 && !final:
			s.skipIfTooLarge(sink)
			return nil
		default:
			earlier, err := sink.Reread(s.Start, at)
			if err != nil {
				return err
			}
			chunk = append(earlier, chunk...)
		}
	}
	if err := s.split(chunk, final, sink); err != nil {
		return err
	}
	if final && !bytes.HasSuffix(chunk, []byte("\n")) {
		s.Lines++
	}
	s.skipIfTooLarge(sink)
	return nil
}

// endOfUnfinished returns how many bytes of chunk belong to the unfinished record, or -1 if the record continues beyond
// the chunk.
func (s *Splitter) endOfUnfinished(chunk []byte) int {
	if s.Document && !s.Scan.Invalid {
		end := s.Scan.findEnd(chunk)
		if !s.Scan.Invalid {
			return end
		}
	}
	if newline := bytes.IndexByte(chunk, '\n'); newline >= 0 || s.Scan.Invalid || s.Skipping {
		return newline
	}
	return s.Scan.findEnd(chunk)
}

func (s *Splitter) skipIfTooLarge(sink Sink) {
	if s.Size-s.Start > s.limit() {
		sink.Malformed(nil, s.place(), s.tooLargeCause())
		s.Start, s.Skipping = s.Size, true
	}
}

func (s *Splitter) limit() int64 { return cmp.Or(s.Limit, MaxRecord) }
func (s *Splitter) place() Place { return Place{Offset: s.Start, Line: s.Lines + 1} }
func (s *Splitter) tooLargeCause() string {
	return fmt.Sprintf("too large (over %d MiB)", s.limit()>>20)
}

func (s *Splitter) consume(data []byte, n int) []byte {
	s.Start += int64(n)
	s.Lines += bytes.Count(data[:n], []byte("\n"))
	return data[n:]
}

// split reads data, which starts at s.Start, and leaves s.Start at the start of any unfinished record.
func (s *Splitter) split(data []byte, final bool, sink Sink) error {
	// Caching the line's end keeps the work linear for a line that holds many records.
	lineEnd := int64(-1)
	for {
		s.Scan = scanner{}
		data = s.consume(data, len(data)-len(trimStart(data)))
		if len(data) == 0 {
			return nil
		}
		if lineEnd < s.Start {
			lineEnd = s.Size
			if newline := bytes.IndexByte(data, '\n'); newline >= 0 {
				lineEnd = s.Start + int64(newline)
			}
		}
		lineEnded := final || lineEnd < s.Size
		n, err := s.nextRecord(data, data[:lineEnd-s.Start], lineEnded, sink)
		if err != nil || n == 0 {
			return err
		}
		data = s.consume(data, n)
	}
}

// nextRecord reads the record at the start of data, and returns its length, or 0 if it is unfinished. The line is the first
// line of data.
func (s *Splitter) nextRecord(data, line []byte, lineEnded bool, sink Sink) (int, error) {
	text := bytes.TrimRight(line, " \t\r")
	if s.Document && (data[0] == '{' || data[0] == '[') {
		end := s.Scan.findEnd(data)
		if end < 0 {
			return 0, nil
		}
		return end, s.deliver(data[:end], sink)
	}
	if lineEnded {
		// Nearly every line is one record, and decoding it is the only check it needs.
		if int64(len(text)) > s.limit() {
			return len(line), s.deliver(text, sink)
		}
		if err := sink.Record(text, s.place()); !errors.Is(err, ErrSyntax) {
			return len(line), err
		}
	}
	if end := s.Scan.findEnd(line); end > 0 {
		if data[0] == '{' && int64(end) <= s.limit() {
			if err := s.tryRecord(line[:end], sink); !errors.Is(err, ErrSyntax) {
				return end, err
			}
		}
		s.Scan.Invalid = true
	}
	if !lineEnded {
		return 0, nil
	}
	if s.Document && s.Lines <= maxPreambleLines && bytes.IndexByte(text, '{') == len(text)-1 {
		line, text = text[:len(text)-1], text[:len(text)-1] // the object starts on the preamble's last line
	}
	sink.Malformed(text, s.place(), ErrSyntax.Error())
	return len(line), nil
}

// deliver passes a value whose end is certain to the sink, as a record or as malformed.
func (s *Splitter) deliver(value []byte, sink Sink) error {
	if int64(len(value)) > s.limit() {
		sink.Malformed(nil, s.place(), s.tooLargeCause())
		return nil
	}
	err := s.tryRecord(value, sink)
	if errors.Is(err, ErrSyntax) {
		sink.Malformed(value, s.place(), err.Error())
		return nil
	}
	return err
}

// tryRecord passes a value to the sink. If it is not valid JSON, tryRecord tries again without Python's NaN and Infinity.
func (s *Splitter) tryRecord(value []byte, sink Sink) error {
	err := sink.Record(value, s.place())
	if errors.Is(err, ErrSyntax) {
		if fixed, changed := Finite(value); changed {
			return sink.Record(fixed, s.place())
		}
	}
	return err
}
