package runner

import (
	"bytes"
	"errors"
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

func TestAFloodOfShortLinesIsStoppedAndKept(t *testing.T) {
	var (
		kept    bytes.Buffer
		stopped error
	)
	caps := study.Caps{OutputBytes: 1 << 30}
	b := &cappedWriter{Writer: &kept, caps: caps, stop: func(err error) { stopped = err }}
	allowed := bytes.Repeat([]byte("y\n"), int(caps.OutputLines()))
	_, _ = b.Write(allowed)
	if stopped != nil {
		t.Fatalf("at the limit: %v", stopped)
	}
	_, _ = b.Write([]byte("y\n"))
	if h, _ := errors.AsType[stopError](stopped); h.how != study.Capped || kept.Len() != len(allowed)+2 {
		t.Errorf("past the limit it was stopped with %v, and %d bytes were kept", stopped, kept.Len())
	}
}
