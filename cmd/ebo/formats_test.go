package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/streams"
)

// releasedKinds holds the kinds of fact that a release has written in each format.
var releasedKinds = map[int][]string{
	1: strings.Fields("checks decision derived derived-run derived-study erasure gate guard judgment labels prices push repair run runner sample study"),
}

// Each folder in testdata/formats holds a log as a release wrote it, with every kind of fact that
// the release had, and is never changed. In its answers.txt, a line that starts with "ebo" is a
// command, and each line after it a part of what that prints.
func TestALogOfEveryFormatOpensAndReplays(t *testing.T) {
	t.Parallel()
	for format := 1; format <= streams.Format; format++ {
		m, stored := newMachine(t), filepath.Join("..", "..", "testdata", "formats", fmt.Sprint(format))
		check(t, os.Mkdir(m.data, 0o700))
		check(t, os.CopyFS(filepath.Join(m.data, "log"), os.DirFS(filepath.Join(stored, "log"))))
		for _, kind := range releasedKinds[format] {
			if !bytes.Contains(m.logBytes(), []byte(contracts.FactSubjects+kind+".")) {
				t.Errorf("the log of format %d has no fact of the kind %s", format, kind)
			}
			if fact.Lookup(fact.Name(kind)) == nil {
				t.Errorf("the kind %s is no longer declared", kind)
			}
		}
		m.run("verify")
		m.run("replay")
		var command, printed string
		for line := range strings.Lines(string(m.read(filepath.Join(stored, "answers.txt")))) {
			if args, ok := strings.CutPrefix(line, "ebo "); ok {
				command, printed = line, m.run(strings.Fields(args)...)
			} else if !strings.Contains(printed, strings.TrimSpace(line)) {
				t.Errorf("format %d: %sprints no %sbut\n%s", format, command, line, printed)
			}
		}
		m.run("import", m.write("later.jsonl", transcript("later", 1, 10)))
		m.run("replay", "--check")
	}
}
