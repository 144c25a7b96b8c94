package server

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// onDisk reports whether any file under a folder holds some bytes.
func onDisk(t *testing.T, dir string, data []byte) (found bool) {
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		found = found || bytes.Contains(content, data)
		return err
	}))
	return found
}

func TestAnErasureIsPendingUntilItsBytesAreOverwritten(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*streams.Log) error{
		"before any removal": func(*streams.Log) error { return nil },
		// A plain delete leaves the same files as a secure delete that is killed after it has written its tombstone.
		"inside the last removal": func(log *streams.Log) error {
			return errors.Join(rawStream(t, log).SecureDeleteMsg(t.Context(), 1), rawStream(t, log).DeleteMsg(t.Context(), 2))
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, dir, content := t.Context(), t.TempDir(), randomBytes(1, 2000)
			secret := content[1500:1550]
			s := start(t, dir)
			check(t, store(ctx, s.Log, content, 1000))
			check(t, streams.Append(ctx, s.Log, counter, "k", 1))
			_, err := s.Log.Erase(ctx, contracts.Erasure{Time: 1, Positions: []uint64{1, 2}}, nil)
			check(t, errors.Join(err, interrupt(s.Log)))
			s.stop()
			check(t, os.WriteFile(blockPath(dir, 1)+".tmp", content, 0o600))

			files, err := ReadFiles(ctx, dir, Quick)
			check(t, err)
			if v, err := files.Verify(ctx, nil); err != nil || v.PendingErasure == 0 || len(v.Damage) > 0 {
				t.Fatalf("before the restart, got %+v, %v", v, err)
			}
			s = start(t, dir)
			check(t, streams.NewEraser(s.Log).Finish(ctx))
			if v, err := s.Verify(ctx, nil); err != nil || v.PendingErasure > 0 || len(v.Damage) > 0 || v.Facts != 2 {
				t.Errorf("got %+v, %v", v, err)
			}
			s.stop()
			if onDisk(t, dir, secret) {
				t.Error("the bytes are still on disk")
			}
		})
	}
}
