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

func isValidSource(s export.Source) bool {
	return len(s.Subject) < 1000 && nativeSubject.MatchString(s.Subject) && s.Generation > 0 && s.Generation < 1<<30 &&
		slices.Contains([]contracts.Framing{contracts.FramingLines, contracts.FramingDocument, contracts.FramingBytes}, s.Framing)
}

// importSources stores an attempt's native records under their original subjects, so that their ids and citations stay the same.
func (in *bundleImport) importSources(attempt *export.Attempt) error {
	for _, s := range attempt.Sources {
		if s.Earlier {
			in.changed = in.changed || in.addedEarlier[s.File()]
			continue
		}
		file, _ := in.bundle.Listed(sourcesDir + s.File())
		if err := in.store(s, file); err != nil {
			return err
		}
	}
	return nil
}

// importEarlierGenerations stores the earlier generations of all attempts, oldest first. A subject needs its
// generations in order, but where a path was reused, its attempts may be in a different order.
func (in *bundleImport) importEarlierGenerations(ids []string) error {
	earlier := map[string]export.Source{}
	for _, id := range ids {
		attempt, err := readAttempt(in.bundle, id)
		if err != nil {
			return fmt.Errorf("the attempt %s: %w", id, err)
		}
		for _, s := range attempt.Sources {
			if s.Earlier && !in.isErased(attempt) {
				earlier[s.File()] = s
			}
		}
	}
	in.addedEarlier = map[string]bool{}
	oldestFirst := slices.SortedFunc(maps.Values(earlier), func(x, y export.Source) int {
		return cmp.Or(cmp.Compare(x.Generation, y.Generation), cmp.Compare(x.Subject, y.Subject))
	})
	for _, s := range oldestFirst {
		file, _ := in.bundle.Listed(sourcesDir + s.File())
		in.changed = false
		if err := in.store(s, file); err != nil {
			return err
		}
		in.addedEarlier[s.File()] = in.changed
	}
	return nil
}

// store appends the part of a generation that the log lacks. If the log has more of it, or
// other bytes under the same generation number, the log's version stays.
func (in *bundleImport) store(s export.Source, file seal.File) error {
	for {
		tail, err := in.Log.Tail(in.ctx, s.Subject)
		if err != nil {
			return err
		}
		isOwnSource := strings.Contains(s.Subject, "."+in.Origin+".")
		isComplete := tail.Generation == s.Generation && tail.Size >= file.Bytes
		if tail.Position > 0 && (isOwnSource || isComplete) {
			return nil
		}
		if tail.Generation > s.Generation {
			return in.storeOlderGeneration(s, file)
		}
		if err := in.appendFile(s, file, tail); !errors.Is(err, streams.ErrConflict) {
			return err
		}
	}
}

// storeOlderGeneration stores a generation that is older than the log's newest, unless the log already has it.
func (in *bundleImport) storeOlderGeneration(s export.Source, file seal.File) error {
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

func (in *bundleImport) appendFile(s export.Source, listed seal.File, tail contracts.Tail) error {
	file, err := in.bundle.Open(listed.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	tail.Path = s.Path
	tail.Framing = s.Framing
	tail.Labels = s.Labels
	tail.Binding = s.Binding
	tail.Stat = ""
	var w *streams.Writer
	if tail.Generation < s.Generation {
		tail.Generation = s.Generation - 1
		w = in.Log.Begin(tail)
	} else {
		w, err = in.Log.Resume(tail, file)
		if w == nil {
			return err
		}
	}
	in.Sources++
	in.changed = true
	// The buffer has room for one byte more than remains, so that the last read reaches the end of the file, where the digest is checked.
	chunk := make([]byte, min(streams.ChunkSize, listed.Bytes-w.Tail.Size+1))
	for ended := false; !ended; {
		n, err := io.ReadFull(file, chunk)
		ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !ended {
			return err
		}
		if err := w.Append(in.ctx, chunk[:n]); err != nil {
			return err
		}
		in.Bytes += int64(n)
		if s.Framing != contracts.FramingBytes {
			in.Positions = append(in.Positions, w.Tail.Position)
		}
	}
	return nil
}
