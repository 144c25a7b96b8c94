package server

import (
	"bufio"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/moby/sys/atomicwriter"

	"github.com/ebo/ebo/streams"
)

// groupSize is how many consecutive blocks share a parity file.
const groupSize = 32

func groupOf(block int) int { return (block - 1) / groupSize }

func parityDir(dir string) string { return filepath.Join(dir, "parity") }

func parityPath(dir string, number int) string {
	return filepath.Join(parityDir(dir), strconv.Itoa(number)+".xor")
}

// parityGroup is the XOR of some blocks, from which any one of them can be rebuilt. Its file starts with a line that holds
// a hash and the group's JSON, which that hash covers. The XOR follows.
type parityGroup struct {
	Blocks map[int]blockSummary `json:"blocks"`
	// Hash is the hash of the XOR in the file.
	Hash uint64 `json:"hash,string"`

	// xor is nil until it is needed. Unsaved counts the bytes that were added since the file was written.
	xor     []byte
	unsaved int
}

// blockSummary describes the prefix of a block that has been added to the XOR.
type blockSummary struct {
	Size int    `json:"size"`
	Hash uint64 `json:"hash,string"`
	// Modified is the file's time when it was last checked.
	Modified int64 `json:"modified,string"`
	// First and Last are the positions of its first and last message. Messages counts the messages, as some between them may be erased.
	First    uint64 `json:"first"`
	Last     uint64 `json:"last"`
	Messages int    `json:"messages"`
	// MessageHash covers only the messages, which a compaction of the block leaves unchanged.
	MessageHash uint64 `json:"messageHash,string"`
}

// summarizeMessages fills in the fields of a summary that describe the messages among the records, up to the position last.
func summarizeMessages(records []record, last uint64) (c blockSummary) {
	digest := xxhash.New()
	for _, r := range records {
		if !r.isMessage() || r.position() > last {
			continue
		}
		if c.Messages == 0 {
			c.First = r.position()
		}
		c.Last = r.position()
		c.Messages++
		_, _ = digest.Write(r.raw)
	}
	c.MessageHash = digest.Sum64()
	return c
}

// isPrefixOf reports whether the block has only been appended to since it was summarized.
func (c blockSummary) isPrefixOf(b block) bool {
	return c.Size == 0 || len(b.data) >= c.Size && xxhash.Sum64(b.data[:c.Size]) == c.Hash
}

// survivesIn reports whether the records of a rewritten block still include all summarized messages that no erasure names.
func (c blockSummary) survivesIn(records []record, erased erasedSet) bool {
	now := summarizeMessages(records, c.Last)
	if now.Messages == c.Messages {
		return now.MessageHash == c.MessageHash
	}
	present := map[uint64]bool{}
	for _, r := range records {
		if r.isMessage() {
			present[r.position()] = true
		}
	}
	for position := c.First; position <= c.Last; position++ {
		if !present[position] && !erased.has(position) {
			return false
		}
	}
	return true
}

// add puts the bytes of a block from an offset on into the XOR.
func (g *parityGroup) add(data []byte, from int) {
	if len(data) > len(g.xor) {
		g.xor = append(g.xor, make([]byte, len(data)-len(g.xor))...)
	}
	subtle.XORBytes(g.xor[from:], g.xor[from:], data[from:])
	g.unsaved += len(data) - from
}

// rebuildBlock returns the prefix of a block that the parity covers. The result is empty unless the XOR and the group's
// other blocks are intact.
func rebuildBlock(dir string, index int) block {
	g, ok := readParity(dir, groupOf(index), true)
	if !ok {
		return block{index: index}
	}
	var buf []byte
	for other, c := range g.Blocks {
		if other == index {
			continue
		}
		b, err := readBlock(dir, other, buf)
		if err != nil || len(b.data) < c.Size {
			return block{index: index}
		}
		g.add(b.data[:c.Size], 0)
		buf = b.data
	}
	b := block{index, g.xor[:g.Blocks[index].Size]}
	if !g.Blocks[index].isPrefixOf(b) {
		return block{index: index}
	}
	return b
}

// readParities reads the block summaries of each parity file. It also returns the paths of the files that are damaged or unfinished.
func readParities(dir string) (groups map[int]*parityGroup, invalid []string, err error) {
	entries, err := os.ReadDir(parityDir(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	groups = map[int]*parityGroup{}
	for _, entry := range entries {
		path := filepath.Join(parityDir(dir), entry.Name())
		number, _ := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".xor"))
		if g, ok := readParity(dir, number, false); ok && path == parityPath(dir, number) {
			groups[number] = g
		} else {
			invalid = append(invalid, path)
		}
	}
	return groups, invalid, nil
}

// readParity reads a group's file, and reports whether it is intact.
func readParity(dir string, number int, withXOR bool) (*parityGroup, bool) {
	file, err := os.Open(parityPath(dir, number))
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	r := bufio.NewReader(file)
	g := &parityGroup{}
	line, _ := r.ReadString('\n')
	_, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	if line != parityLine(text) || json.Unmarshal([]byte(text), g) != nil {
		return nil, false
	}
	if !withXOR {
		return g, true
	}
	g.xor, err = io.ReadAll(r)
	return g, err == nil && xxhash.Sum64(g.xor) == g.Hash
}

func parityLine(text string) string { return fmt.Sprintf("%016x %s\n", xxhash.Sum64String(text), text) }

func (g *parityGroup) save(dir string, number int) error {
	g.Hash = xxhash.Sum64(g.xor)
	text, err := streams.Encode(g)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(parityDir(dir), 0o700); err != nil {
		return err
	}
	if err := atomicwriter.WriteFile(parityPath(dir, number), append([]byte(parityLine(string(text))), g.xor...), 0o600); err != nil {
		return err
	}
	g.unsaved = 0
	return nil
}
