package events

import (
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// onlooker reads ebo's own records of a program that it ran.
type onlooker struct{}

var processHarness = contracts.Harness{Name: contracts.ProcessHarness, Channels: []contracts.Channel{{Name: "process"}}, Types: []string{"process"}}

func (onlooker) Harness() *contracts.Harness               { return &processHarness }
func (onlooker) Recognise(string, jsonl.Fields) bool       { return false }
func (onlooker) NewNormalizer(string) contracts.Normalizer { return &onlooker{} }

func (onlooker) Normalize(record []byte, out *contracts.Output) error {
	var r contracts.ProcessRecord
	if err := jsonl.Decode(record, &r); err != nil {
		return err
	}
	out.Type("process")
	out.Session(contracts.Session{Dir: r.Dir})
	e := contracts.Event{Kind: contracts.KindProcess, Time: r.Time, State: contracts.StateRunning, Text: strings.Join(r.Command, " ")}
	if r.End != nil {
		if e.State, e.Cause, e.Exit, e.Text = r.End.State, r.End.Cause, r.End.Exit, r.End.Text; r.End.CutOff != "" {
			out.CutOff(r.End.CutOff)
		}
	}
	out.Emit(e)
	return nil
}

// endsProcess reports whether the event says that a program is gone.
func endsProcess(e *contracts.Event) bool {
	return e.Kind == contracts.KindProcess && e.State != contracts.StateRunning
}
