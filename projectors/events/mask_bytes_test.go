package events

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/streams"
)

func maskedRange(t *testing.T, data []byte, pieceSize, from, to int) (got []byte) {
	read := func(from, to int64, write func([]byte) error) error {
		for piece := range slices.Chunk(data[from:to], pieceSize) {
			if err := write(piece); err != nil {
				return err
			}
		}
		return nil
	}
	err := copyMasked(new(secrets.Masker), read, int64(len(data)), int64(from), int64(to), func(piece []byte) error {
		got = append(got, piece...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestEveryMaskedRangeIsASliceOfTheMaskedSource(t *testing.T) {
	const secret = "tr0ub4dor-and-3"
	text := `{"a":"DB_PASSWORD=` + secret + `"}` + "\nplain\nAPI_TOKEN=" + secret +
		"\n{\n  \"password\":\n  \"" + secret + "\"\n}\n" + `{"password":"` + secret + `"}`
	want := strings.ReplaceAll(text, secret, strings.Repeat("*", len(secret)))
	for from := range len(text) {
		for _, length := range []int{1, 9, len(text)} {
			to := min(from+length, len(text))
			if got := maskedRange(t, []byte(text), 1+from%7, from, to); string(got) != want[from:to] {
				t.Fatalf("bytes %d to %d: got %q, want %q", from, to, got, want[from:to])
			}
		}
	}
}

func TestARangeFarIntoARecordIsMasked(t *testing.T) {
	const secret = "tr0ub4dor-and-3"
	data := []byte("{}\n{\"password\":" + strings.Repeat(" ", 2*streams.ChunkSize) + `"` + secret + `"}`)
	from := bytes.Index(data, []byte(secret)) + 2
	if got := maskedRange(t, data, streams.ChunkSize, from, from+5); string(got) != "*****" {
		t.Errorf("got %q", got)
	}
}
