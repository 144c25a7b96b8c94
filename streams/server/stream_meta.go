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

// definition is the stream's configuration as JetStream stores it, with its checksum. It holds the log's id and format.
type definition struct {
	config, sum []byte
}

func definitionPaths(dir string) (config, sum string) {
	return filepath.Join(streamDir(dir), "meta.inf"), filepath.Join(streamDir(dir), "meta.sum")
}

func readDefinition(dir string) (d definition, err error) {
	config, sum := definitionPaths(dir)
	if d.config, err = os.ReadFile(config); err == nil {
		d.sum, err = os.ReadFile(sum)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return d, err
}

func (d definition) intact() bool {
	digest := keyedDigest(streams.StreamName)
	_, _ = digest.Write(d.config)
	return bytes.Equal(d.sum, hex.AppendEncode(nil, digest.Sum(nil)))
}

// correct undoes a flipped bit, and reports whether the definition is intact now.
func (d definition) correct() bool {
	if d.intact() {
		return true
	}
	for _, part := range [][]byte{d.config, d.sum} {
		for bit := range 8 * len(part) {
			flip(part, bit)
			if d.intact() {
				return true
			}
			flip(part, bit)
		}
	}
	return false
}

func (d definition) metadata() map[string]string {
	var config struct {
		Metadata map[string]string `json:"metadata"`
	}
	_ = json.Unmarshal(d.config, &config)
	return config.Metadata
}

// mendDefinition corrects a damaged definition, or else removes it so that a new one is stored. The server
// would neither use nor replace it, and the log would get another id at each start, which no erasure names.
func mendDefinition(dir string) error {
	d, err := readDefinition(dir)
	if err != nil || d.intact() {
		return err
	}
	config, sum := definitionPaths(dir)
	if !d.correct() {
		return errors.Join(os.RemoveAll(config), os.RemoveAll(sum))
	}
	return errors.Join(atomicwriter.WriteFile(config, d.config, 0o600), atomicwriter.WriteFile(sum, d.sum, 0o600))
}
