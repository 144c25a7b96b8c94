package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/ebo/ebo/contracts/query"
)

const firstBlock = "log/jetstream/*/streams/EBO_LOG/msgs/1.blk"

// recordStarts returns the offset of each record in one of JetStream's blocks.
func recordStarts(block []byte) (starts []int) {
	for at := 0; at < len(block); at += int(binary.LittleEndian.Uint32(block[at:]) &^ (1 << 31)) {
		starts = append(starts, at)
	}
	return starts
}

// No file is imported again, so all must come from the log itself.
func TestARepairRestoresEverythingAfterAFlippedBit(t *testing.T) {
	t.Parallel()
	intact := newMachine(t)
	intact.run("import", intact.write("rewritten.jsonl", transcript("before", 2, 10)), native("claude/subagent"))
	intact.run("import", intact.write("rewritten.jsonl", transcript("after", 3, 10)))
	intact.run("label", "after", "task=kept")
	intact.run("import", intact.write("erased.jsonl", transcript("erased", 1, 10)))
	intact.run("log", "forget", "erased", "--yes")
	intact.run("label", "after", "verified=true")
	want, stored := intact.answers(), jsonRows[query.LogVerification](intact, "verify")[0]
	intact.run("stop")
	random := rand.New(rand.NewPCG(uint64(intFromEnv(t, "EBO_TEST_SEED", 1)), 0))
	for round := range intFromEnv(t, "EBO_TEST_FLIPS", sized(3, 6)) {
		record, place, bit := random.Int(), random.Int(), random.IntN(8)
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			check(t, os.CopyFS(filepath.Join(m.data, "log"), os.DirFS(filepath.Join(intact.data, "log"))))
			switch round % 3 {
			case 1: // as the first release left it, after a kill
				index, _ := filepath.Glob(filepath.Join(m.data, filepath.Dir(firstBlock), "index.db"))
				check(t, os.RemoveAll(filepath.Join(m.data, "log", "parity")))
				check(t, os.Remove(index[0]))
			case 2: // under a running node
				m.run("report")
			}
			m.rewrite(firstBlock, func(block []byte) []byte {
				starts := recordStarts(block)
				at := place % len(block)
				if round%2 == 0 {
					at = starts[record%len(starts)] + place%12 // its length or its position
				}
				t.Logf("bit %d of byte %d", bit, at)
				block[at] ^= 1 << bit
				return block
			})
			m.expectFailure("'ebo log repair' recovers all of it", "verify")
			m.run("log", "repair")
			m.expectAnswers(want)
			if v := jsonRows[query.LogVerification](m, "verify")[0]; v.Bytes != stored.Bytes || v.Facts != stored.Facts+1 {
				t.Errorf("the log had %+v, and has %+v", stored, v)
			}
		})
	}
}

func TestARepairSurvivesAFlippedBitBesideTheBlocks(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.write("a.jsonl", transcript("a", 2, 10)))
	m.run("label", "a", "task=kept")
	want := m.answers()
	random := rand.New(rand.NewPCG(uint64(intFromEnv(t, "EBO_TEST_SEED", 1)), 0))
	const stream = "log/jetstream/*/streams/EBO_LOG/"
	files := []string{"log/log.json", "log/parity/*", stream + "meta.inf", stream + "meta.sum", stream + "msgs/index.db"}
	for round := range max(len(files), intFromEnv(t, "EBO_TEST_FLIPS", 0)/4) {
		m.run("stop")
		m.rewrite(files[round%len(files)], func(data []byte) []byte {
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			return data
		})
		m.run("log", "repair")
		m.expectAnswers(want)
	}
}
