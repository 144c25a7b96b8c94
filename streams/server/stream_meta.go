package server

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/moby/sys/atomicwriter"

	"github.com/ebo/ebo/streams"
)

// streamMeta is the stream's configuration as JetStream stores it, with its checksum. It holds the log's id and format.
type streamMeta struct {
	config, sum []byte
}

func streamMetaPaths(dir string) (config, sum string) {
	return filepath.Join(streamDir(dir), "meta.inf"), filepath.Join(streamDir(dir), "meta.sum")
}

func readStreamMeta(dir string) (m streamMeta, err error) {
	config, sum := streamMetaPaths(dir)
	if m.config, err = os.ReadFile(config); err == nil {
		m.sum, err = os.ReadFile(sum)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return m, err
}

func (m streamMeta) intact() bool {
	digest := keyedDigest(streams.StreamName)
	_, _ = digest.Write(m.config)
	return bytes.Equal(m.sum, hex.AppendEncode(nil, digest.Sum(nil)))
}

// correct undoes a flipped bit, if there is one, and reports whether the configuration is then intact.
func (m streamMeta) correct() bool {
	if m.intact() {
		return true
	}
	for _, part := range [][]byte{m.config, m.sum} {
		for bit := range 8 * len(part) {
			flipBit(part, bit)
			if m.intact() {
				return true
			}
			flipBit(part, bit)
		}
	}
	return false
}

func (m streamMeta) metadata() map[string]string {
	var config struct {
		Metadata map[string]string `json:"metadata"`
	}
	_ = json.Unmarshal(m.config, &config)
	return config.Metadata
}

// repairStreamMeta corrects a damaged configuration, or else deletes it so that a new one is stored. The server would
// neither use nor replace a damaged one. The log would then get a new id at each start, and erasures name the log by its
// id.
func repairStreamMeta(dir string) error {
	m, err := readStreamMeta(dir)
	if err != nil || m.intact() {
		return err
	}
	config, sum := streamMetaPaths(dir)
	if !m.correct() {
		return errors.Join(os.RemoveAll(config), os.RemoveAll(sum))
	}
	return errors.Join(atomicwriter.WriteFile(config, m.config, 0o600), atomicwriter.WriteFile(sum, m.sum, 0o600))
}
