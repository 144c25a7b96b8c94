package server

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

func TestATakenPortIsNamed(t *testing.T) {
	t.Parallel()
	_, err := Start(t.Context(), Config{Dir: t.TempDir(), Port: start(t, t.TempDir()).Port()})
	if !errors.Is(err, ErrPortTaken) {
		t.Errorf("got %v", err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	const refusal = "the log has format 2, and this ebo reads format 1"
	t.Run("beside the stream", func(t *testing.T) {
		// The other fields of a newer format are unknown.
		for _, content := range []string{`{"format":2}`, `{"end":[1,2],"format":2}`} {
			dir := t.TempDir()
			check(t, os.WriteFile(filepath.Join(dir, "log.json"), []byte(content), 0o600))
			_, err := Start(t.Context(), Config{Dir: dir})
			expectError(t, err, refusal)
			if entries, _ := os.ReadDir(dir); len(entries) != 1 {
				t.Errorf("the folder now has %v", entries)
			}
		}
	})
	t.Run("in the stream", func(t *testing.T) {
		dir := t.TempDir()
		s := start(t, dir)
		config := rawStream(t, s.Log).CachedInfo().Config
		config.Metadata["ebo.format"] = "2"
		_, err := jetStream(t, s.Log).UpdateStream(t.Context(), config)
		check(t, err)
		_, err = streams.Open(t.Context(), s.connect(streams.Publisher))
		expectError(t, err, refusal)
		s.stop()
		_, err = Start(t.Context(), Config{Dir: dir})
		expectError(t, err, refusal)
	})
}

func TestAnAnalystHearsAnnouncements(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	if open, _ := s.Clients(); open != 0 || s.Listening(contracts.EventSubjects+">") {
		t.Errorf("before anyone connects there are %d clients, or a listener", open)
	}
	conn := s.connect(streams.Analyst)
	sub, err := conn.SubscribeSync(contracts.EventSubjects + "h.*.>")
	check(t, errors.Join(err, conn.Flush()))
	if open, _ := s.Clients(); open != 1 || !s.Listening(contracts.EventSubjects+">") || s.Listening(contracts.AssertionSubjects+">") {
		t.Errorf("there are %d clients, or the wrong listeners", open)
	}
	s.Announce(contracts.EventSubjects+"h.a.tool", map[string]int{"n": 1})
	msg, err := sub.NextMsg(testTimeout)
	check(t, err)
	if string(msg.Data) != `{"n":1}` {
		t.Errorf("got %s", msg.Data)
	}
}

// The stream's limit of messages for each subject exists only to get blocks of this size. Without it they have 8 MB.
func TestABlockHoldsAtMostFourMegabytes(t *testing.T) {
	t.Parallel()
	const maxBlockSize = 4 << 20
	dir := t.TempDir()
	check(t, store(t.Context(), start(t, dir).Log, randomBytes(1, maxBlockSize+streams.ChunkSize), streams.ChunkSize))
	blocks, err := listBlocks(dir)
	check(t, err)
	if len(blocks) != 2 || blocks[1].Size() > maxBlockSize {
		t.Errorf("there are %d blocks, and the first has %d bytes", len(blocks), blocks[1].Size())
	}
}
