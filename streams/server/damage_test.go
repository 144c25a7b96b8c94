package server

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ebo/ebo/streams"
)

func TestADamagedBlockIsRefusedAndThenRebuilt(t *testing.T) {
	t.Parallel()
	// Enough for three of the server's blocks.
	const messages = 18
	intact, content := t.TempDir(), randomBytes(3, messages*streams.ChunkSize)
	s := start(t, intact)
	check(t, store(t.Context(), s.Log, content, streams.ChunkSize))
	s.stop()

	edit := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(data), 0o600))
		}
	}
	flipMiddle := edit(func(data []byte) []byte { data[len(data)/2] ^= 1; return data })
	halve := edit(func(data []byte) []byte { return data[:len(data)/2] })
	for name, c := range map[string]struct {
		file   string
		damage func(path string) error
	}{
		"a bit in the middle": {"msgs/2.blk", flipMiddle},
		"a bit near the end":  {"msgs/3.blk", flipMiddle},
		"a block cut short":   {"msgs/2.blk", halve},
		"the end cut short":   {"msgs/3.blk", halve},
		"a block of zeros":    {"msgs/2.blk", edit(func(data []byte) []byte { return make([]byte, len(data)) })},
		"no first block":      {"msgs/1.blk", os.Remove},
		"no middle block":     {"msgs/2.blk", os.Remove},
		"no last block":       {"msgs/3.blk", os.Remove},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(intact)))
			check(t, c.damage(streamFile(dir, c.file)))
			_, err := Start(t.Context(), Config{Dir: dir})
			expectError(t, err, "the log is damaged: its file "+filepath.Base(c.file))
			log, v := readFiles(t, dir)
			if got := generations(t, log); !v.Recoverable || len(got) != 1 || got[0] != string(content) {
				t.Errorf("%+v", v)
			}
		})
	}
}

func TestALogWithoutParityNeverGetsSilentlyShorter(t *testing.T) {
	t.Parallel()
	// A server that is killed leaves no index of its blocks.
	for _, after := range []string{"a stop", "a kill"} {
		dir := t.TempDir()
		s := start(t, dir)
		check(t, store(t.Context(), s.Log, []byte("abcd"), 1))
		s.stop()
		check(t, os.RemoveAll(parityDir(dir)))
		if after == "a kill" {
			check(t, os.Remove(streamFile(dir, "msgs/index.db")))
		}
		editFile(t, blockPath(dir, 1), func(data []byte) []byte { return data[:len(data)/2] })
		if _, v := readFiles(t, dir); v.Recoverable || !slices.Contains(v.Damage, "the messages at positions 3 to 4 are lost") {
			t.Errorf("after %s: %+v", after, v)
		}
		// The server cleans up its files when it starts, which must not hide the loss.
		for range 2 {
			s = start(t, dir)
			expectError(t, s.Log.Damage(), "are lost")
			s.stop()
		}
	}
}

func streamFile(dir, name string) string {
	return filepath.Join(dir, "jetstream", "$G", "streams", streams.StreamName, filepath.FromSlash(name))
}

func TestDamagedStreamMetadataLosesNoMessages(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"meta.inf", "meta.sum", "msgs/index.db"} {
		for name, damage := range map[string]func(string) error{
			"missing": os.Remove,
			"garbled": func(path string) error { return os.WriteFile(path, []byte("garbled"), 0o600) },
		} {
			t.Run(file+" "+name, func(t *testing.T) {
				dir := t.TempDir()
				s := start(t, dir)
				check(t, store(t.Context(), s.Log, []byte("abc"), 1))
				s.stop()
				check(t, damage(streamFile(dir, file)))
				log := start(t, dir).Log
				if got := generations(t, log); len(got) != 1 || got[0] != "abc" || log.Damage() != nil {
					t.Errorf("got %q, %v", got, log.Damage())
				}
			})
		}
	}
}

func TestAFlippedBitInTheStreamMetadataKeepsTheLogID(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	id := s.Log.ID()
	s.stop()
	for file, at := range map[string]func([]byte) int{
		"meta.inf": func(data []byte) int { return bytes.Index(data, []byte(id)) },
		"meta.sum": func([]byte) int { return 3 },
	} {
		editFile(t, streamFile(dir, file), func(data []byte) []byte { data[at(data)] ^= 2; return data })
		log, _ := readFiles(t, dir)
		s = start(t, dir)
		s.stop()
		if log.ID() != id || s.Log.ID() != id {
			t.Errorf("after a flip in %s, the id %s is %s in the files and %s in the server", file, id, log.ID(), s.Log.ID())
		}
	}
}

func TestReusedPositionsAreDetected(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	check(t, store(t.Context(), s.Log, []byte("abc"), 1))
	s.stop()
	check(t, errors.Join(os.RemoveAll(streamFile(dir, ".")), os.RemoveAll(parityDir(dir))))
	s = start(t, dir)
	expectError(t, s.Log.Damage(), "the messages at positions 1 to 3 are lost")
	check(t, store(t.Context(), s.open(streams.Publisher), []byte("other"), 1))
	s.stop()
	v, err := start(t, dir).Log.Verify(t.Context(), nil)
	check(t, err)
	if !slices.Contains(v.Damage, "the message at position 3 is not the one that was stored there") {
		t.Errorf("Verify found %q", v.Damage)
	}
}

func TestADamagedHighWaterMarkIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start(t, dir).stop()
	path := filepath.Join(dir, "log.json")
	data, err := os.ReadFile(path)
	check(t, errors.Join(err, os.WriteFile(path, bytes.TrimRight(data, "}"), 0o600)))
	_, err = Start(t.Context(), Config{Dir: dir})
	expectError(t, err, "log.json is damaged")
}
