package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// nativeSubject keeps a bundle from naming the subject of a fact or a query as that of a source.
var nativeSubject = regexp.MustCompile(`^` + regexp.QuoteMeta(contracts.NativeSubjects) + `[^.*>\x00- ]+(\.[^.*>\x00- ]+)*$`)

func soundSource(s export.Source) bool {
	return len(s.Subject) < 1000 && nativeSubject.MatchString(s.Subject) && s.Generation > 0 && s.Generation < 1<<30 &&
		slices.Contains([]contracts.Framing{contracts.FramingLines, contracts.FramingDocument, contracts.FramingBytes}, s.Framing)
}

// sources stores an attempt's own records under the subjects that they had, so that their ids and citations stay.
func (in *intake) sources(d *export.Attempt) error {
	for _, s := range d.Sources {
		if s.Earlier {
			in.changed = in.changed || in.added[s.File()]
			continue
		}
		file, _ := in.bundle.Listed(sourcesDir + s.File())
		if err := in.store(s, file); err != nil {
			return err
		}
	}
	return nil
}

// earlierGenerations stores those of all attempts, oldest first. A subject takes its generations
// in order, and the attempts of a path that was used again are in another.
func (in *intake) earlierGenerations(ids []string) error {
	earlier := map[string]export.Source{}
	for _, id := range ids {
		d, err := readAttempt(in.bundle, id)
		if err != nil {
			return fmt.Errorf("the attempt %s: %w", id, err)
		}
		for _, s := range d.Sources {
			if s.Earlier && !in.isErased(d) {
				earlier[s.File()] = s
			}
		}
	}
	in.added = map[string]bool{}
	for _, s := range slices.SortedFunc(maps.Values(earlier), func(x, y export.Source) int {
		return cmp.Or(cmp.Compare(x.Generation, y.Generation), cmp.Compare(x.Subject, y.Subject))
	}) {
		file, _ := in.bundle.Listed(sourcesDir + s.File())
		in.changed = false
		if err := in.store(s, file); err != nil {
			return err
		}
		in.added[s.File()] = in.changed
	}
	return nil
}

// store appends what the log lacks of a generation. Where the log has more of it, or other bytes under its number, it stays.
func (in *intake) store(s export.Source, file seal.File) error {
	for {
		tail, err := in.Log.Tail(in.ctx, s.Subject)
		if err != nil {
			return err
		}
		if tail.Position > 0 && (strings.Contains(s.Subject, "."+in.Origin+".") || tail.Generation == s.Generation && tail.Size >= file.Bytes) {
			return nil
		}
		if tail.Generation > s.Generation {
			return in.storeOvertaken(s, file)
		}
		if err := in.copy(s, file, tail); !errors.Is(err, streams.ErrConflict) {
			return err
		}
	}
}

// storeOvertaken stores a generation that is earlier than the log's newest, unless the log has it.
func (in *intake) storeOvertaken(s export.Source, file seal.File) error {
	var (
		chain streams.Chain
		buf   []byte
	)
	for m, err := range in.Log.On(in.ctx, s.Subject) {
		if err != nil {
			return err
		}
		buf, _ = chain.Next(m, buf[:0])
		if chain.Tail.Generation == s.Generation && chain.Tail.Size >= file.Bytes {
			return nil
		}
		if chain.Tail.Generation > s.Generation {
			break
		}
	}
	s.Subject = contracts.GenerationSubject(s.Subject, s.Generation)
	return in.store(s, file)
}

func (in *intake) copy(s export.Source, listed seal.File, tail contracts.Tail) error {
	file, err := in.bundle.Open(listed.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	tail.Path, tail.Framing, tail.Labels, tail.Binding, tail.Stat = s.Path, s.Framing, s.Labels, s.Binding, ""
	var w *streams.Writer
	if tail.Generation < s.Generation {
		tail.Generation = s.Generation - 1
		w = in.Log.Begin(tail)
	} else if w, err = in.Log.Resume(tail, file); w == nil {
		return err
	}
	in.Sources, in.changed = in.Sources+1, true
	// One byte more than is left has the last read reach the end, where the digest is checked.
	chunk := make([]byte, min(streams.ChunkSize, listed.Bytes-w.Tail.Size+1))
	for ended := false; !ended; {
		n, err := io.ReadFull(file, chunk)
		if ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !ended {
			return err
		}
		if err := w.Append(in.ctx, chunk[:n]); err != nil {
			return err
		}
		if in.Bytes += int64(n); s.Framing != contracts.FramingBytes {
			in.Positions = append(in.Positions, w.Tail.Position)
		}
	}
	return nil
}
