package streams

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

var source = contracts.NativeSubject("harness", "origin", "source")

// randomBytes returns bytes that do not compress, so they take as much room in the log's files.
func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// store appends the part of content that source lacks, as an importer does, in messages of the given size.
func store(ctx context.Context, log *Log, content []byte, size int) error {
	tail, err := log.Tail(ctx, source)
	if err != nil {
		return err
	}
	w, err := log.Resume(tail, bytes.NewReader(content))
	if err != nil {
		return err
	}
	if w == nil {
		w = log.Begin(tail)
	}
	for chunk := range slices.Chunk(content[w.Tail.Size:], size) {
		if err := w.Append(ctx, chunk); errors.Is(err, ErrConflict) {
			return store(ctx, log, content, size)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// generations reads a log of one source, and returns each generation's bytes.
func generations(t *testing.T, log *Log) (all []string, chain Chain) {
	t.Helper()
	state, err := log.State(t.Context())
	check(t, err)
	for position := range state.Position {
		m, err := log.Get(t.Context(), position+1)
		check(t, err)
		data, newGeneration := chain.Next(m, nil)
		if chain.Broken != "" {
			t.Fatal(chain.Broken)
		}
		if newGeneration {
			all = append(all, "")
		}
		all[len(all)-1] += string(data)
	}
	return all, chain
}

func TestBytesAndTheirDescriptionSurviveARestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	w := s.open(Publisher).Begin(contracts.Tail{
		Subject: source, Path: " /tmp/50% é\r\nEbo-Codec: x\xff ", Framing: contracts.FramingLines,
		Labels: map[string]string{"a b": "c&d=\n"}, Binding: contracts.Binding{Harness: "harness", Session: "a/b c"},
	})
	chunks := [][]byte{[]byte("short\r\n\x00"), bytes.Repeat([]byte("packs well\n"), 40_000), randomBytes(1, ChunkSize), nil}
	for _, chunk := range chunks {
		w.Tail.Stat = fmt.Sprint(len(chunk))
		check(t, w.Append(t.Context(), chunk))
	}
	s.stop()

	log := start(t, dir).Log
	check(t, log.Damage())
	got, chain := generations(t, log)
	if !slices.Equal(got, []string{string(slices.Concat(chunks...))}) {
		t.Error("the bytes differ")
	}
	tail, err := log.Tail(t.Context(), source)
	if diff := cmp.Diff(w.Tail, tail) + cmp.Diff(w.Tail, chain.Tail); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if state, _ := log.State(t.Context()); state.Bytes > ChunkSize+8<<10 {
		t.Errorf("the log has %d bytes, so nothing was compressed", state.Bytes)
	}
}

func TestGrowthResumesAndAnyOtherChangeStartsAGeneration(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	for _, content := range []string{"one\n", "one\n", "one\ntwo\n", "ONE\ntwo\nthree\n", "ONE\n", "ONE\nfour\n"} {
		check(t, store(t.Context(), log, []byte(content), 3))
	}
	got, chain := generations(t, log)
	if want := []string{"one\ntwo\n", "ONE\ntwo\nthree\n", "ONE\nfour\n"}; !slices.Equal(got, want) || chain.Tail.Generation != 3 {
		t.Errorf("got %q, up to generation %d", got, chain.Tail.Generation)
	}
	r := strings.NewReader("ONE\nfour\nfive\n")
	w, err := log.Resume(chain.Tail, r)
	if rest, _ := io.ReadAll(r); err != nil || w == nil || string(rest) != "five\n" {
		t.Errorf("Resume gave %v and %v, and left %q", w, err, rest)
	}
}

func TestAForeignMessageIsKeptAndEndsTheChain(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	check(t, store(t.Context(), log, []byte("one\n"), 100))
	_, err := log.js.Publish(t.Context(), source, []byte("foreign\n"))
	check(t, err)
	check(t, store(t.Context(), log, []byte("one\ntwo\n"), 100))
	if got, _ := generations(t, log); !slices.Equal(got, []string{"one\nforeign\n", "one\ntwo\n"}) {
		t.Errorf("got %q", got)
	}
	v, err := log.Verify(t.Context(), nil)
	if diff := cmp.Diff(query.LogVerification{Messages: 3, Bytes: 20, Sources: 1, Unchained: 1}, v); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAStaleWriterConflicts(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	first, second := log.Begin(contracts.Tail{Subject: source}), log.Begin(contracts.Tail{Subject: source})
	check(t, first.Append(t.Context(), []byte("first\n")))
	if err := second.Append(t.Context(), []byte("second\n")); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v", err)
	}
	if got, _ := generations(t, log); !slices.Equal(got, []string{"first\n"}) {
		t.Errorf("got %q", got)
	}
}

func TestRacingWritersStoreEachByteOnce(t *testing.T) {
	t.Parallel()
	s, content := start(t, t.TempDir()), randomBytes(2, 40_000)
	var writers errgroup.Group
	for i := range 6 {
		log := s.open(Publisher)
		writers.Go(func() error { return store(t.Context(), log, content, 500+97*i) })
	}
	check(t, writers.Wait())
	if got, _ := generations(t, s.Log); !slices.Equal(got, []string{string(content)}) {
		t.Errorf("%d generations, or other bytes", len(got))
	}
}

func TestWhatCouldNotBeReadBackIsNotStored(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	expectError(t, store(t.Context(), log, make([]byte, MaxMessage+1), MaxMessage+1), "more than a message holds")
	check(t, store(t.Context(), log, make([]byte, MaxMessage), MaxMessage))
	m, err := log.Get(t.Context(), 1)
	check(t, err)
	if data, err := m.Bytes([]byte("x")); err != nil || len(data) != 1+MaxMessage {
		t.Errorf("the largest message gave %d bytes and %v", len(data), err)
	}
}

func TestAWriterIsToldThatTheServerHasGone(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	w := s.open(Publisher).Begin(contracts.Tail{Subject: source})
	s.stop()
	if err := w.Append(t.Context(), []byte("late\n")); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
