package events

import (
	"fmt"
	"iter"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ebo/ebo/streams/server"
)

// TestCases runs the cases in testdata/*.txtar. The README there explains their notation.
func TestCases(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	paths, err := filepath.Glob("testdata/*.txtar")
	check(t, err)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		check(t, err)
		topic := strings.TrimSuffix(filepath.Base(path), ".txtar")
		for _, file := range archive.Files {
			t.Run(topic+"/"+file.Name, func(t *testing.T) {
				t.Parallel()
				runCase(t, parseCase(t, string(file.Data)))
			})
		}
	}
}

// step is one line of a case: "VERB TARGET HEADER: WORD…".
type step struct {
	verb, target, header string
	words                []string
}

func (s step) isInput() bool {
	return slices.Contains([]string{"write", "document", "append", "erased"}, s.verb)
}

func parseCase(t *testing.T, text string) (steps []step) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") || strings.TrimSpace(line) == "" {
			continue
		}
		command, words, found := strings.Cut(line, ":")
		if !found {
			t.Fatalf("the line %q has no colon", line)
		}
		fields := append(strings.Fields(command), "", "")
		steps = append(steps, step{verb: fields[0], target: fields[1], header: fields[2], words: strings.Fields(words)})
	}
	if len(steps) == 0 || steps[len(steps)-1].isInput() {
		t.Fatal("the case does not end with an expectation")
	}
	return steps
}

// runCase runs the steps as they are written. It then sends the same files in other orders, and each
// order must give the same attempts, and meet the expectations that follow the last input.
func runCase(t *testing.T, steps []step) {
	srv, err := server.Start(t.Context(), server.Config{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(srv.Close)
	log := &testLog{Log: srv.Log}
	random := rand.New(rand.NewPCG(1, 1))

	var inputs, finalExpectations []step
	written := newFixture(t, log, "as written")
	for _, s := range steps {
		if s.isInput() {
			written.send(messagesOf(t, random, s))
			inputs = append(inputs, s)
			finalExpectations = nil
			continue
		}
		written.expect(s)
		// What a tail gives does depend on the order of arrival.
		if s.verb != "tail" {
			finalExpectations = append(finalExpectations, s)
		}
	}
	want := written.finish()

	for name, messages := range otherOrders(t, random, inputs) {
		f := newFixture(t, log, name)
		f.send(messages)
		for _, s := range finalExpectations {
			f.expect(s)
		}
		if diff := cmp.Diff(want, f.finish()); diff != "" {
			t.Errorf("%s: the attempts differ from those of the written order:\n%s", name, diff)
		}
	}
}

// message is one append to the log: some bytes of a file, or an erasure.
type message struct {
	step step
	// first marks the first message of its step.
	first bool
	data  []byte
}

// messagesOf cuts the bytes of an input step into messages of random sizes.
func messagesOf(t *testing.T, random *rand.Rand, s step) (messages []message) {
	data := encodeStep(t, s)
	for len(messages) == 0 || len(data) > 0 {
		size := min(len(data), 1+random.IntN(2*len(data)+1))
		messages = append(messages, message{step: s, first: len(messages) == 0, data: data[:size]})
		data = data[size:]
	}
	return messages
}

func encodeStep(t *testing.T, s step) (data []byte) {
	encode := func(record any) []byte {
		line, err := json.Marshal(record)
		check(t, err)
		return append(line, '\n')
	}
	if s.verb == "document" {
		document := struct {
			Header string      `json:"header"`
			Items  []toyRecord `json:"items"`
		}{Header: s.header}
		for _, word := range s.words {
			document.Items = append(document.Items, toyRecord{Word: word})
		}
		return encode(document)
	}
	if s.header != "" {
		data = encode(toyRecord{Header: s.header})
	}
	for _, word := range s.words {
		line := encode(toyRecord{Word: word})
		switch word {
		case "garbage":
			line = []byte("garbage\n")
		case "torn":
			line = line[:len(line)/2]
		}
		data = append(data, line...)
	}
	return data
}

// otherOrders yields the inputs' messages file by file, in every order of the files, and then interleaved at random.
// The messages of one file always keep their order, and are cut anew each time.
func otherOrders(t *testing.T, random *rand.Rand, inputs []step) iter.Seq2[string, []message] {
	var files []string
	stepsOf := map[string][]step{}
	for _, s := range inputs {
		file, _ := parseOptions(s.target)
		if s.verb == "erased" {
			file = "erasures"
		}
		if stepsOf[file] == nil {
			files = append(files, file)
		}
		stepsOf[file] = append(stepsOf[file], s)
	}
	queues := func(files []string) [][]message {
		all := make([][]message, len(files))
		for i, file := range files {
			for _, s := range stepsOf[file] {
				all[i] = append(all[i], messagesOf(t, random, s)...)
			}
		}
		return all
	}
	return func(yield func(string, []message) bool) {
		// The first permutation is the written order, or close to it.
		for _, order := range permutations(files)[1:] {
			if !yield(fmt.Sprint("in the order ", order), slices.Concat(queues(order)...)) {
				return
			}
		}
		yield("interleaved", interleave(random, queues(files)))
	}
}

func permutations(items []string) (all [][]string) {
	if len(items) <= 1 {
		return [][]string{items}
	}
	for i, first := range items {
		for _, rest := range permutations(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

func interleave(random *rand.Rand, queues [][]message) (all []message) {
	for len(queues) > 0 {
		i := random.IntN(len(queues))
		all = append(all, queues[i][0])
		queues[i] = queues[i][1:]
		if len(queues[i]) == 0 {
			queues = slices.Delete(queues, i, i+1)
		}
	}
	return all
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
