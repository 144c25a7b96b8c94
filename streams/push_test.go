package streams

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/fact"
)

// allGenerations returns the bytes of each generation of every source, sorted.
func allGenerations(t *testing.T, log *Log) []string {
	t.Helper()
	type key struct {
		subject    string
		generation int
	}
	texts := map[key]string{}
	for m, err := range log.On(t.Context(), "ebo.native.>") {
		check(t, err)
		data, err := m.Bytes(nil)
		check(t, err)
		texts[key{m.Subject, tailOf(m.Subject, m).Generation}] += string(data)
	}
	return slices.Sorted(maps.Values(texts))
}

func TestAPushCarriesEveryGeneration(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ours, theirs, want string }{
		"into an empty log":              {"aaa bbb", "", "aaa bbb"},
		"they have the same":             {"aaa bbb", "aaa bbb", "aaa bbb"},
		"they have more of each":         {"aaa bbb", "aaaa bbbb", "aaaa bbbb"},
		"they lack an older one's end":   {"aaaaa", "aaa bbb", "aaa aaaaa bbb"},
		"they have others by its number": {"aaa", "bbb ccc", "aaa bbb ccc"},
		"they have it by another number": {"ccc", "bbb ccc", "bbb ccc"},
		"they have gone another way":     {"aaa bbb", "aaa ccc", "aaa bbb ccc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fill := func(texts string, piece int) *Log {
				log := start(t, t.TempDir()).Log
				for text := range strings.FieldsSeq(texts) {
					check(t, store(t.Context(), log, []byte(text), piece))
				}
				return log
			}
			ours, theirs := fill(c.ours, 1), fill(c.theirs, 2)
			// The second log has the same bytes, but the target has no checkpoint of a push from it.
			for round, log := range []*Log{ours, fill(c.ours, 1)} {
				copied, err := log.Push(t.Context(), theirs)
				check(t, err)
				if copied.LeftOut != nil || round > 0 && copied.Messages > 0 {
					t.Errorf("push %d: %+v", round, copied)
				}
			}
			v, err := theirs.Verify(t.Context(), nil)
			if got := strings.Join(allGenerations(t, theirs), " "); got != c.want || err != nil || v.Damage != nil {
				t.Errorf("got %q, %v, %v", got, v.Damage, err)
			}
		})
	}
}

func TestThreeVersionsOfAGenerationAreAllKept(t *testing.T) {
	t.Parallel()
	var logs []*Log
	for _, text := range []string{"aaa", "bbb", "ccc"} {
		logs = append(logs, start(t, t.TempDir()).Log)
		check(t, store(t.Context(), logs[len(logs)-1], []byte(text), 2))
	}
	for _, pair := range [][2]int{{1, 0}, {2, 0}, {0, 1}} {
		copied, err := logs[pair[0]].Push(t.Context(), logs[pair[1]])
		if err != nil || copied.LeftOut != nil {
			t.Fatalf("push %v: %+v, %v", pair, copied, err)
		}
	}
	for _, log := range logs[:2] {
		if got := slices.Compact(allGenerations(t, log)); !slices.Equal(got, []string{"aaa", "bbb", "ccc"}) {
			t.Errorf("got %q", got)
		}
	}
}

var level = fact.Declare("level", fact.Unowned[int](), fact.PushedLatestHolds, fact.NotExported)

func TestTheLatestFactStaysLastWhicheverWayItIsPushed(t *testing.T) {
	t.Parallel()
	first, second, restored := start(t, t.TempDir()).Log, start(t, t.TempDir()).Log, start(t, t.TempDir()).Log
	check(t, Append(t.Context(), first, level, "k", 1))
	check(t, Append(t.Context(), second, level, "k", 2))
	// A restore does not make a fact any later.
	var file bytes.Buffer
	backup, err := first.WriteBackup(t.Context(), &file, "", "")
	check(t, err)
	_, err = restored.Restore(t.Context(), &file, backup.BackupHeader)
	check(t, err)
	for i, pair := range [][2]*Log{{restored, second}, {second, first}, {first, second}, {restored, first}} {
		_, err := pair[0].Push(t.Context(), pair[1])
		check(t, err)
		last, err := pair[1].LastFact(t.Context(), level, "k")
		if n, _ := Fact(last, level); err != nil || n != 2 {
			t.Errorf("after push %d the last fact is %d, %v", i, n, err)
		}
	}
}
