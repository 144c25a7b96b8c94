package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness"
)

// These stand for free text, which only a partner gets, and for reasoning, which nobody does.
const (
	freeWords      = "the quagga grazes"
	reasoningWords = "an okapi ponders"
)

var reasoningField = regexp.MustCompile(`^\S* (thinking|reasoning|reasoning_content)$|^(\w*reasoning\w*|summary_text|thinking) (text|delta)$`)

// sample is a native file, with the places where its strings end.
type sample struct {
	data  []byte
	slots []slot
}

// slot is the end of a string. Its field is its key, after the type of the object that has it.
type slot struct {
	at    int
	field string
}

// newSample reads as far as the data is JSON.
func newSample(data []byte) *sample {
	s, dec := &sample{data: data}, jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true))
	types, keys := map[int]string{}, map[int]string{}
	for token, err := dec.ReadToken(); err == nil; token, err = dec.ReadToken() {
		depth := dec.StackDepth()
		switch within, n := dec.StackIndex(depth); {
		case token.Kind() == '{':
			types[depth] = ""
		case token.Kind() == '[':
			types[depth], keys[depth] = types[depth-1], keys[depth-1]
		case token.Kind() != '"':
		case within == '{' && n%2 == 1:
			keys[depth] = token.String()
		default:
			if keys[depth] == "type" {
				types[depth] = token.String()
			}
			end := int(dec.InputOffset()) - 1
			// Of a string that holds JSON, it is the end of the last string in that.
			if bytes.HasSuffix(data[:end], []byte(`\"}`)) {
				end -= len(`\"}`)
			}
			s.slots = append(s.slots, slot{end, types[depth] + " " + keys[depth]})
		}
	}
	return s
}

// plant returns the file with words added to its strings.
func (s *sample) plant(words func(field string) string) (planted []byte) {
	done := 0
	for _, slot := range s.slots {
		planted, done = append(append(planted, s.data[done:slot.at]...), words(slot.field)...), slot.at
	}
	return append(planted, s.data[done:]...)
}

// shape is what a sample's records come to, without their texts and names.
func shape(format, path string, data []byte) string {
	var text strings.Builder
	for _, adapter := range harness.All() {
		if adapter.Harness().Name != format {
			continue
		}
		for record := range jsonl.Sniff(data) {
			if adapter.Recognise(path, record) {
				text.WriteString("recognised")
				break
			}
		}
		dec := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true))
		normalizer, out := adapter.NewNormalizer(path), contracts.NewOutput(adapter.Harness(), contracts.Session{})
		for value, err := dec.ReadValue(); err == nil; value, err = dec.ReadValue() {
			records, _ := out.Read(normalizer, value)
			for _, r := range records {
				fmt.Fprint(&text, r.Mapped, r.Notes)
				for _, e := range r.Events {
					fmt.Fprint(&text, e.Kind, e.Action)
				}
			}
		}
	}
	return text.String()
}

// openFields returns the fields of a sample that can have more words, and leave its records what they are.
func (s *sample) openFields(harness, path string) map[string]bool {
	open, before := map[string]bool{}, shape(harness, path, s.data)
	for _, slot := range s.slots {
		open[slot.field] = false
	}
	var try func(fields []string)
	try = func(fields []string) {
		planted := s.plant(func(field string) string {
			if open[field] || slices.Contains(fields, field) {
				return " more"
			}
			return ""
		})
		if shape(harness, path, planted) == before {
			for _, field := range fields {
				open[field] = true
			}
		} else if len(fields) > 1 {
			try(fields[:len(fields)/2])
			try(fields[len(fields)/2:])
		}
	}
	try(slices.Sorted(maps.Keys(open)))
	return open
}

func plantedSecrets() []string {
	random := rand.New(rand.NewPCG(9, 9))
	noise := func(n int) string {
		data := make([]byte, n)
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		return base64.RawURLEncoding.EncodeToString(data)
	}
	// The first three look like examples, which rule sets let pass.
	return []string{
		"AKIA" + "IOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY", "ghp_" + "EXAMPLE0fake1token2for3tests4only5xx",
		"sk-ant-api03-" + noise(60), "ingrid.okafor@mail.example.org",
	}
}

// plantSamples writes copies of every native sample, each with another secret in all of its strings.
// Where that would change what a record is, one of the secrets goes into a further copy instead.
func (m *machine) plantSamples(secrets []string) {
	samples, files := os.DirFS(native("")), map[string]*sample{}
	check(m.t, fs.WalkDir(samples, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = fs.ReadFile(samples, name)
			// The one log of agentskit that has no hash chain to break has no text either.
			files[name] = newSample(bytes.ReplaceAll(data, []byte(`"COMPLETE","actor":"harness"}}`), []byte(`"COMPLETE","reason":"done"}}`)))
		}
		return err
	}))
	open := map[string]map[string]bool{}
	for name, s := range files {
		open[name] = s.openFields(strings.Split(name, "/")[0], name)
	}
	for i := range sized(1, len(secrets)) {
		planted, digests := map[string][]byte{}, []string{}
		for name, s := range files {
			secret := secrets[(len(name)+i)%len(secrets)]
			planted[name] = s.plant(func(field string) string {
				if reasoningField.MatchString(field) {
					return " " + reasoningWords
				} else if open[name][field] {
					return " " + secret + " " + freeWords
				}
				return ""
			})
			digests = append(digests, fmt.Sprintf("%x", sha256.Sum256(s.data)), fmt.Sprintf("%x", sha256.Sum256(planted[name])))
			if i == 0 {
				m.write(filepath.Join("planted/whole", name), s.plant(func(field string) string {
					if strings.HasSuffix(field, " type") {
						return ""
					}
					return " " + secret + " x"
				}))
			}
		}
		// A manifest must go on fitting its files.
		refit := strings.NewReplacer(digests...)
		for name, data := range planted {
			m.write(fmt.Sprintf("planted/%d/open/%s", i, name), []byte(refit.Replace(string(data))))
		}
	}
}

// contents returns the files of a folder, in lower case.
func (m *machine) contents(dir string) map[string]string {
	files := map[string]string{}
	check(m.t, filepath.WalkDir(filepath.Join(m.dir, dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path[len(m.dir)+1:]] = strings.ToLower(string(data))
		return err
	}))
	return files
}

// expectNowhere fails if a file has the start or the end of one of the texts.
func expectNowhere(t testing.TB, files map[string]string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		text = strings.ToLower(text)
	search:
		for name, content := range files {
			for _, part := range []string{text[:min(12, len(text))], text[max(len(text)-12, 0):]} {
				if at := strings.Index(content, part); at >= 0 {
					t.Errorf("%s has %q: %s", name, text, content[max(at-200, 0):min(at+80, len(content))])
					break search
				}
			}
		}
	}
}

func TestNothingPlantedInAnyFieldOfAnyFormatIsExported(t *testing.T) {
	t.Parallel()
	m, secrets := newMachine(t), plantedSecrets()
	m.plantSamples(secrets)
	m.try("import", "planted", "--label", "owner="+secrets[4], "--label", secrets[0]+"=x") // a folder whose manifest is spoilt fails
	for _, class := range []string{"partner", "public"} {
		m.run("export", "--class", class, "--out", class)
	}
	partner, public := m.contents("partner"), m.contents("public")
	expectNowhere(t, partner, append(secrets, reasoningWords, "/home/dev")...)
	expectNowhere(t, public, append(secrets, reasoningWords, "/home/dev", freeWords)...)

	// All that was looked for is there to be found, and each format has given events with planted text.
	planted := strings.Join(slices.Collect(maps.Values(m.contents("planted"))), "")
	for _, text := range append(secrets, reasoningWords) {
		if !strings.Contains(planted, strings.ToLower(text)) {
			t.Errorf("no file has %q", text)
		}
	}
	shown := map[string]bool{}
	for _, source := range jsonRows[contracts.Source](m, "sources") {
		for _, id := range source.Attempts {
			shown[source.Harness] = shown[source.Harness] || strings.Contains(partner["partner/attempts/"+id+"/events.jsonl"], freeWords)
		}
	}
	for _, adapter := range harness.All() {
		if name := adapter.Harness().Name; !shown[name] {
			t.Errorf("no event of %s has the planted text", name)
		}
	}
}

// The views cut a long output, and a policy cuts it again. Neither may leave half a value.
func TestAValueIsRemovedWhereverACutFalls(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const value = "Heron Lake merger of 2031"
	for i := range 40 {
		output := strings.Repeat("a ", 135) + strings.Repeat("b", i) + " " + value + strings.Repeat(" c", 600) + " the middle " + strings.Repeat("d ", 600)
		output += value + " " + strings.Repeat("e", i) + strings.Repeat(" f", 428)
		m.write(fmt.Sprintf("in/%d.jsonl", i), bytes.Replace(transcript(fmt.Sprint("s", i), 1, 0), []byte(`"content":""`), []byte(`"content":"`+output+`"`), 1))
	}
	m.run("import", "in")
	if kept := m.run("events", "--json"); !strings.Contains(kept, `Heron La\n…`) || !strings.Contains(kept, `…\nrger of 2031`) {
		t.Fatal("no cut of the views falls inside the value")
	}
	for _, limit := range []int{1200, 8000} {
		out := fmt.Sprint("out", limit)
		m.run("export", "--class", "partner", "--out", out, "--policy", m.write("policy.json", fmt.Appendf(nil, `{"maxStringBytes":%d,"sensitiveValues":[%q]}`, limit, value)))
		files := m.contents(out)
		expectNowhere(t, files, "heron", "merger", "of 2031")
		if all := strings.Join(slices.Collect(maps.Values(files)), ""); (strings.Count(all, " the middle ") == 40) != (limit == 8000) {
			t.Errorf("with a limit of %d, %d outputs are whole", limit, strings.Count(all, " the middle "))
		}
	}
}
