package events

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// unknownHarness stands in for the adapter of a harness that a publisher named and
// this build lacks. Its records stay unmapped until a build that knows it replays them.
type unknownHarness struct{}

var noHarness = contracts.Harness{Channels: []contracts.Channel{{}}}

func (unknownHarness) Harness() *contracts.Harness               { return &noHarness }
func (unknownHarness) Recognise(string, jsonl.Fields) bool       { return false }
func (unknownHarness) NewNormalizer(string) contracts.Normalizer { return &unknownHarness{} }

func (unknownHarness) Normalize(record []byte, out *contracts.Output) error {
	if err := jsonl.Decode(record, new(struct{})); err != nil {
		return err
	}
	out.Type("(unknown harness)")
	return nil
}
