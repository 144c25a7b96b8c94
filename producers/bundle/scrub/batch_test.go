package scrub

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestABatchRemovesAndCountsWhatSingleCallsDo(t *testing.T) {
	var inputs []Input
	for i := range 300 {
		text := fmt.Sprintf("DB_HOST=db%d and more\nlog in with Tr0ub4dor-x, or ask ana%d@corp.example\n%s", i%40, i%7, strings.Repeat("word ", i%50))
		inputs = append(inputs, Input{text, i%3 == 0})
	}
	single, batched := New(Options{MaxString: 200}), New(Options{MaxString: 200})
	single.Learn("password = Tr0ub4dor-x")
	batched.Learn("password = Tr0ub4dor-x")
	batch := batched.Batch(inputs[:250])
	for _, in := range inputs {
		if got, want := batch.Sanitize(in), single.sanitize(in); got != want || strings.Contains(got, "Tr0ub4dor") {
			t.Fatalf("%+v becomes %q, and alone %q", in, got, want)
		}
	}
	if got, want := batched.Removed(), single.Removed(); !maps.Equal(got, want) {
		t.Errorf("the counts are %v, and not %v", got, want)
	}
}

func TestAKnownTextLosesWhatWasLearntSince(t *testing.T) {
	const text = "log in with Tr0ub4dor-x"
	s := New(Options{})
	before := s.Text(text)
	s.Learn("password = Tr0ub4dor-x")
	if after := s.Text(text); before != text || after != "log in with [secret:known]" {
		t.Errorf("the text becomes %q, and then %q", before, after)
	}
}

// BenchmarkLearntValues sanitizes the project's own code with no learnt value, and with a hundred that the code lacks.
// It fails if each of their spellings costs a pass over the text.
func BenchmarkLearntValues(b *testing.B) {
	files, _ := filepath.Glob("../../../streams/*.go")
	var texts []string
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		texts = append(texts, string(data))
	}
	var spent [2]time.Duration
	for b.Loop() {
		for i := range spent {
			s := New(Options{})
			for n := range i * 100 {
				s.Learn(fmt.Sprintf("password = e%dTr0ub4dor-x", n))
			}
			began := time.Now()
			for _, text := range texts {
				s.Document(text)
			}
			spent[i] += time.Since(began)
		}
	}
	ratio := spent[1].Seconds() / spent[0].Seconds()
	b.ReportMetric(ratio, "ratio")
	if ratio > 1.6 {
		b.Errorf("a hundred learnt values make sanitizing take %.1f times as long", ratio)
	}
}
