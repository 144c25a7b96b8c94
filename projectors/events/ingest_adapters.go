package events

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// processAdapter reads ebo's own records of a program that ebo ran.
type processAdapter struct{}

var processHarness = contracts.Harness{Name: contracts.ProcessHarness, Channels: []contracts.Channel{{Name: "process"}}, Types: []string{"process"}}

func (processAdapter) Harness() *contracts.Harness               { return &processHarness }
func (processAdapter) Recognise(string, jsonl.Fields) bool       { return false }
func (processAdapter) NewNormalizer(string) contracts.Normalizer { return &processAdapter{} }

func (processAdapter) Normalize(record []byte, out *contracts.Output) error {
	var r contracts.ProcessRecord
	if err := jsonl.Decode(record, &r); err != nil {
		return err
	}
	out.Type("process")
	out.Session(contracts.Session{Dir: r.Dir})
	e := contracts.Event{Kind: contracts.KindProcess, Time: r.Time, State: contracts.StateRunning, Text: strings.Join(r.Command, " ")}
	if r.End != nil {
		e.State, e.Cause, e.Exit, e.Text = r.End.State, r.End.Cause, r.End.Exit, r.End.Text
		if r.End.CutOff != "" {
			out.CutOff(r.End.CutOff)
		}
	}
	out.Emit(e)
	return nil
}

// unknownAdapter stands in for the adapter of a harness that a publisher named and
// this build lacks. The records stay unmapped until a build that knows the harness replays them.
type unknownAdapter struct{}

var unknownHarness = contracts.Harness{Channels: []contracts.Channel{{}}}

func (unknownAdapter) Harness() *contracts.Harness               { return &unknownHarness }
func (unknownAdapter) Recognise(string, jsonl.Fields) bool       { return false }
func (unknownAdapter) NewNormalizer(string) contracts.Normalizer { return &unknownAdapter{} }

func (unknownAdapter) Normalize(record []byte, out *contracts.Output) error {
	if err := jsonl.Decode(record, new(struct{})); err != nil {
		return err
	}
	out.Type("(unknown harness)")
	return nil
}
