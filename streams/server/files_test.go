package server

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// contents describes each message that a log gives.
func contents(t *testing.T, log *streams.Log) (all []string) {
	t.Helper()
	for m, err := range log.On(t.Context(), ">") {
		check(t, err)
		// The headers are not exported, but fmt prints them. The position is left out, as a recovery may move it.
		withoutPosition := *m
		withoutPosition.Position = 0
		all = append(all, fmt.Sprint(withoutPosition))
	}
	return all
}

func readFiles(t *testing.T, dir string) (*streams.Log, query.LogVerification) {
	t.Helper()
	log, err := ReadFiles(t.Context(), dir, Thorough)
	check(t, err)
	v, err := log.Verify(t.Context(), nil)
	check(t, err)
	return log, v
}

func editFile(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, change(data), 0o600))
}

func TestEveryFlippedBitOfABlockIsRecovered(t *testing.T) {
	t.Parallel()
	for _, withParity := range []bool{true, false} {
		t.Run(fmt.Sprint("parity ", withParity), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := start(t, dir)
			check(t, store(t.Context(), s.Log, []byte("one\n"), 4))
			// In a message without headers, the checksum does not show where the subject ends and the payload starts.
			foreign := &nats.Msg{Subject: source + "2", Data: []byte("foreign\n")}
			if !withParity {
				foreign.Header = nats.Header{"Any": {"header"}}
			}
			_, err := jetStream(t, s.Log).PublishMsg(t.Context(), foreign)
			check(t, err)
			check(t, streams.Append(t.Context(), s.Log, counter, "k", 7))
			want := contents(t, s.Log)
			s.stop()
			if !withParity {
				check(t, os.RemoveAll(parityDir(dir)))
			}
			intact, err := os.ReadFile(blockPath(dir, 1))
			check(t, err)
			file, err := os.OpenFile(blockPath(dir, 1), os.O_WRONLY, 0)
			check(t, err)
			defer func() { check(t, file.Close()) }()
			for bit := range 8 * len(intact) {
				changed := bytes.Clone(intact)
				flipBit(changed, bit)
				_, err := file.WriteAt(changed, 0)
				check(t, err)
				if log, v := readFiles(t, dir); !v.Recoverable || !slices.Equal(contents(t, log), want) {
					t.Fatalf("bit %d of byte %d: %+v", bit%8, bit/8, v)
				}
			}
		})
	}
}

func TestWhatARunningServerTruncatesIsRecovered(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	for n := range 5 {
		check(t, streams.Append(t.Context(), s.Log, counter, fmt.Sprint(n), n))
	}
	want := contents(t, s.Log)
	s.stop()
	// The parity is moved away so that the check at the start passes, as if the block had been damaged later.
	saved := t.TempDir()
	check(t, os.Rename(parityDir(dir), parityDir(saved)))
	editFile(t, blockPath(dir, 1), func(data []byte) []byte { return data[:2*len(data)/5] })
	s = start(t, dir)
	check(t, streams.Append(t.Context(), s.Log, counter, "at a position that was given out before", 9))
	later := contents(t, s.Log)
	s.stop()
	check(t, errors.Join(os.RemoveAll(parityDir(dir)), os.Rename(parityDir(saved), parityDir(dir))))
	if log, v := readFiles(t, dir); !v.Recoverable || !slices.Equal(contents(t, log), append(want, later[len(later)-1])) {
		t.Errorf("%+v", v)
	}
}

func TestARunningServerFindsACorruptBlockBeforeItReadsIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	check(t, store(t.Context(), s.Log, []byte("abc"), 1))
	check(t, s.Maintain(t.Context()))
	editFile(t, blockPath(dir, 1), func(data []byte) []byte { data[1] ^= 4; return data })
	v, err := s.Verify(t.Context(), nil)
	check(t, err)
	if !v.Recoverable || v.Messages != 3 || !errors.Is(s.Log.Damage(), streams.ErrDamaged) {
		t.Errorf("%+v, %v", v, s.Log.Damage())
	}
}

func TestARunningServerFindsDamageThatLeftTheFileTimeUnchanged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	check(t, errors.Join(store(t.Context(), s.Log, []byte("abc"), 1), s.Maintain(t.Context())))
	before, err := os.Stat(blockPath(dir, 1))
	check(t, err)
	editFile(t, blockPath(dir, 1), func(data []byte) []byte { data[50] ^= 4; return data })
	check(t, os.Chtimes(blockPath(dir, 1), before.ModTime(), before.ModTime()))
	s.sampled = s.sampled.Add(-time.Hour)
	check(t, s.Maintain(t.Context()))
	expectError(t, s.Log.Damage(), "its file 1.blk is corrupt")
}

func TestAWriteThatACrashCutShortIsNoDamage(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]func(first []byte) []byte{
		"half a record": func(first []byte) []byte { return first[:100] },
		"half a head":   func(first []byte) []byte { return first[:10] },
		"zeros":         func([]byte) []byte { return make([]byte, 4096) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := start(t, dir)
			check(t, store(t.Context(), s.Log, []byte("ab"), 1))
			s.stop()
			editFile(t, blockPath(dir, 1), func(data []byte) []byte { return append(data, rest(data)...) })
			if _, v := readFiles(t, dir); v.Damage != nil || v.Messages != 2 {
				t.Errorf("%+v", v)
			}
			s = start(t, dir)
			check(t, store(t.Context(), s.Log, []byte("abc"), 1))
			check(t, errors.Join(s.CheckFiles(t.Context()), s.Log.Damage()))
		})
	}
}

func TestTheParityFollowsAnErasure(t *testing.T) {
	t.Parallel()
	const secret = "seven-kilo-mango"
	dir := t.TempDir()
	s := start(t, dir)
	check(t, store(t.Context(), s.Log, []byte(secret), 100))
	check(t, streams.Append(t.Context(), s.Log, counter, "k", 7))
	filesWithSecret := func() (names []string) {
		check(t, s.CheckFiles(t.Context()))
		check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
				names = append(names, filepath.Base(path))
			}
			return err
		}))
		return names
	}
	if names := filesWithSecret(); !slices.Contains(names, "0.xor") {
		t.Fatalf("before the erasure, the search finds only %v", names)
	}
	check(t, streams.Append(t.Context(), s.Log, contracts.FactErasure, contracts.GlobalKey, contracts.Erasure{Log: s.Log.ID(), Positions: []uint64{1}}))
	check(t, rawStream(t, s.Log).SecureDeleteMsg(t.Context(), 1))
	if names := filesWithSecret(); names != nil {
		t.Errorf("it is still in %v", names)
	}
	want := contents(t, s.Log)
	s.stop()
	check(t, os.Remove(blockPath(dir, 1)))
	if log, v := readFiles(t, dir); !v.Recoverable || !slices.Equal(contents(t, log), want) {
		t.Errorf("%+v", v)
	}
}

func TestADamagedParityIsMadeAgain(t *testing.T) {
	t.Parallel()
	for _, at := range []int{30, -1} {
		dir := t.TempDir()
		s := start(t, dir)
		check(t, store(t.Context(), s.Log, []byte("abc"), 1))
		s.stop()
		editFile(t, parityPath(dir, 0), func(data []byte) []byte { data[(at+len(data))%len(data)] ^= 1; return data })
		start(t, dir).stop()
		check(t, os.Remove(blockPath(dir, 1)))
		if _, v := readFiles(t, dir); !v.Recoverable || v.Messages != 3 {
			t.Errorf("byte %d: %+v", at, v)
		}
	}
}

func TestWhatFollowsALostMessageIsKept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := start(t, dir)
	check(t, store(t.Context(), s.Log, []byte("one\ntwo\nsix\nten\n"), 4))
	s.stop()
	check(t, os.RemoveAll(parityDir(dir)))
	editFile(t, blockPath(dir, 1), func(data []byte) []byte { return bytes.Replace(data, []byte("two\n"), []byte("????"), 1) })
	damaged, v := readFiles(t, dir)
	if v.Recoverable || !slices.Contains(v.Damage, "the message at position 2 is lost") {
		t.Fatalf("%+v", v)
	}
	const withGap = "one\n\n[ebo: 4 bytes were lost here]\nsix\nten\n"
	expect := func(log *streams.Log, want string) {
		t.Helper()
		v, err := log.Verify(t.Context(), nil)
		if got := generations(t, log); err != nil || v.Damage != nil || len(v.Repairs) != 1 || strings.Join(got, "|") != want {
			t.Errorf("got %q, %+v, %v", got, v, err)
		}
	}
	for importable, want := range map[bool]string{true: "one\n", false: withGap} {
		fresh := start(t, t.TempDir()).Log
		_, err := damaged.Salvage(t.Context(), fresh, contracts.Repair{}, func(contracts.Tail) bool { return importable })
		check(t, err)
		expect(fresh, want)
	}
	var file bytes.Buffer
	backup, err := damaged.WriteBackup(t.Context(), &file, "", "")
	check(t, err)
	if !backup.Incomplete {
		t.Errorf("the backup says %+v", backup)
	}
	restored := start(t, t.TempDir()).Log
	_, err = restored.Restore(t.Context(), &file, backup.BackupHeader)
	check(t, err)
	expect(restored, withGap)
}
