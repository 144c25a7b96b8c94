package server

import (
	"bytes"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/streams"
)

func TestABlockReaderFollowsTheFilesAsTheyGrowAndAreErased(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	js, err := jetstream.New(start(t, dir).connect(streams.Operator))
	check(t, err)
	reader, buffer := &blockReader{dir: dir}, new([]byte)
	payload := func(position uint64) []byte { return bytes.Repeat([]byte{byte(position)}, 900<<10) }
	expect := func(position uint64) {
		t.Helper()
		if m := reader.read(position, buffer); m == nil || m.Sequence != position || !bytes.Equal(m.Data, payload(position)) {
			t.Fatalf("the message at position %d is not read", position)
		}
	}
	const messages, erased = 10, 6
	for position := uint64(1); position <= messages; position++ {
		if reader.read(position, buffer) != nil {
			t.Fatalf("position %d is read before it is written", position)
		}
		_, err := js.Publish(t.Context(), source, payload(position))
		check(t, err)
		expect(position)
	}
	stream, err := js.Stream(t.Context(), streams.StreamName)
	check(t, err)
	check(t, stream.SecureDeleteMsg(t.Context(), erased))
	if reader.read(erased, buffer) != nil {
		t.Error("an erased message is read")
	}
	for position := uint64(messages); position > 0; position-- {
		if position != erased {
			expect(position)
		}
	}
}
