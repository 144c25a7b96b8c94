package streams

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"
)

// FuzzBackup gives each input its right checksum, so that changed entries are read and not merely refused.
func FuzzBackup(f *testing.F) {
	f.Add([]byte(`{"kind":"ebo.backup","format":1,"position":2}
{"subject":"ebo.native.h.o.s","header":{"Ebo-Codec":["s2"],"Ebo-Offset":["0"],"Ebo-Length":["3"],"Ebo-Generation":["1"]},"length":5}
` + "\x03\x08{}\n" + `{"subject":"ebo.fact.labels.k","header":{"Ebo-Made":["7"]},"length":26}
{"kind":"labels","time":9}`))
	f.Fuzz(func(t *testing.T, entries []byte) {
		backup := fmt.Appendf(bytes.Clone(entries), "{\"sha256\":\"%x\"}\n", sha256.Sum256(entries))
		payloads := 0
		_, err := readBackup(bytes.NewReader(backup), func(m *Message) error {
			payloads += len(m.payload)
			if copied := m.forRepublish(); copied.Subject != m.Subject || !bytes.Equal(copied.Data, m.payload) {
				t.Errorf("the copy of message %d differs", m.Position)
			}
			return nil
		})
		if payloads > len(backup) {
			t.Errorf("%d bytes gave payloads of %d", len(backup), payloads)
		}
		if err != nil {
			return
		}
		backup[len(entries)/2] ^= 1
		if _, err := CheckBackup(bytes.NewReader(backup)); err == nil {
			t.Error("a backup with a flipped bit passes its check")
		}
	})
}
