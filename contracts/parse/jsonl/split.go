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

// Place is where a record lies in its source. Lines count from 1.
type Place struct {
	Offset int64
	Line   int
}

// Sink receives what a [Splitter] finds.
type Sink interface {
	// Record offers what may be one JSON value. On [ErrSyntax] the splitter looks
	// for a shorter one, and otherwise calls Malformed.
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
	at := s.Size
	s.Size += int64(len(chunk))
	if s.Start < at || s.Skipping {
		end := s.endOfUnfinished(chunk)
		switch {
		case s.Skipping && end < 0:
			s.consume(chunk, len(chunk))
			return nil
		case s.Skipping:
			chunk, s.Skipping = s.consume(chunk, end), false
		case end < 0 && !final:
			s.refuseIfLarge(sink)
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
	s.refuseIfLarge(sink)
	return nil
}

// endOfUnfinished returns how much of chunk belongs to the unfinished record,
// or -1 if it goes on beyond.
func (s *Splitter) endOfUnfinished(chunk []byte) int {
	if s.Document && !s.Scan.Broken {
		if end := s.Scan.end(chunk); !s.Scan.Broken {
			return end
		}
	}
	if newline := bytes.IndexByte(chunk, '\n'); newline >= 0 || s.Scan.Broken || s.Skipping {
		return newline
	}
	return s.Scan.end(chunk)
}

func (s *Splitter) refuseIfLarge(sink Sink) {
	if s.Size-s.Start > s.limit() {
		sink.Malformed(nil, s.place(), s.tooLarge())
		s.Start, s.Skipping = s.Size, true
	}
}

func (s *Splitter) limit() int64     { return cmp.Or(s.Limit, MaxRecord) }
func (s *Splitter) place() Place     { return Place{Offset: s.Start, Line: s.Lines + 1} }
func (s *Splitter) tooLarge() string { return fmt.Sprintf("too large (over %d MiB)", s.limit()>>20) }

func (s *Splitter) consume(data []byte, n int) []byte {
	s.Start += int64(n)
	s.Lines += bytes.Count(data[:n], []byte("\n"))
	return data[n:]
}

// split reads data, which starts at s.Start, and leaves s.Start at what is unfinished.
func (s *Splitter) split(data []byte, final bool, sink Sink) error {
	// Remembering where the line ends keeps a line of many records linear.
	lineEnd := int64(-1)
	for {
		s.Scan = scanner{}
		if data = s.consume(data, len(data)-len(trimStart(data))); len(data) == 0 {
			return nil
		}
		if lineEnd < s.Start {
			lineEnd = s.Size
			if newline := bytes.IndexByte(data, '\n'); newline >= 0 {
				lineEnd = s.Start + int64(newline)
			}
		}
		n, err := s.next(data, data[:lineEnd-s.Start], final || lineEnd < s.Size, sink)
		if err != nil || n == 0 {
			return err
		}
		data = s.consume(data, n)
	}
}

// next reads the record at the start of data, whose first line is given, and
// returns its length, or 0 if it is unfinished.
func (s *Splitter) next(data, line []byte, lineEnded bool, sink Sink) (int, error) {
	text := bytes.TrimRight(line, " \t\r")
	if s.Document && (data[0] == '{' || data[0] == '[') {
		end := s.Scan.end(data)
		if end < 0 {
			return 0, nil
		}
		return end, s.offer(data[:end], sink)
	}
	if lineEnded {
		// Nearly every line is one record, and decoding it is the only check it needs.
		if int64(len(text)) > s.limit() {
			return len(line), s.offer(text, sink)
		}
		if err := sink.Record(text, s.place()); !errors.Is(err, ErrSyntax) {
			return len(line), err
		}
	}
	if end := s.Scan.end(line); end > 0 {
		if data[0] == '{' && int64(end) <= s.limit() {
			if err := s.record(line[:end], sink); !errors.Is(err, ErrSyntax) {
				return end, err
			}
		}
		s.Scan.Broken = true
	}
	if !lineEnded {
		return 0, nil
	}
	sink.Malformed(text, s.place(), ErrSyntax.Error())
	return len(line), nil
}

// offer passes on a value whose extent is certain.
func (s *Splitter) offer(value []byte, sink Sink) error {
	if int64(len(value)) > s.limit() {
		sink.Malformed(nil, s.place(), s.tooLarge())
		return nil
	}
	err := s.record(value, sink)
	if errors.Is(err, ErrSyntax) {
		sink.Malformed(value, s.place(), err.Error())
		return nil
	}
	return err
}

// record passes on a value, and if it is not JSON, again without what Python adds to that.
func (s *Splitter) record(value []byte, sink Sink) error {
	err := sink.Record(value, s.place())
	if errors.Is(err, ErrSyntax) {
		if mended, changed := Finite(value); changed {
			return sink.Record(mended, s.place())
		}
	}
	return err
}
