package secrets

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func benchmarkMask(b *testing.B, text string) {
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		Mask(text)
	}
}

// BenchmarkMask reads the project's own code and manual, as an agent's tools would.
func BenchmarkMask(b *testing.B) {
	var text []byte
	for _, pattern := range []string{"../../*.go", "../../../docs/*.md", "../../../streams/*.go"} {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				b.Fatal(err)
			}
			text = append(text, data...)
		}
	}
	benchmarkMask(b, string(text))
}

// BenchmarkWorstCase has anchors everywhere. The rate must not fall as the text grows.
func BenchmarkWorstCase(b *testing.B) {
	for _, unit := range []string{"password=", "sk-", "eyJa.", "://a:", "cookie:sid=", "token=a&", dashes + "BEGIN PRIVATE KEY"} {
		b.Run(unit+" short", func(b *testing.B) { benchmarkMask(b, strings.Repeat(unit, 1<<10)) })
		b.Run(unit+" long", func(b *testing.B) { benchmarkMask(b, strings.Repeat(unit, 1<<14)) })
	}
}
