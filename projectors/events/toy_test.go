package events

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// toyAdapter reads the records that testdata/README.md describes.
type toyAdapter struct{}

var toyHarness = contracts.Harness{
	Name:  "toy",
	Types: []string{"word"},
	Channels: []contracts.Channel{
		{Name: "transcript"},
		{Name: "copying", CopiesHistory: true},
		{Name: "stream"},
		{Name: "supervisor", Concludes: true},
		{Name: "telemetry", Signal: "logs", Adds: []contracts.Kind{contracts.KindCost}},
	},
}

func (toyAdapter) Harness() *contracts.Harness               { return &toyHarness }
func (toyAdapter) Recognise(string, jsonl.Fields) bool       { return false }
func (toyAdapter) NewNormalizer(string) contracts.Normalizer { return &toyAdapter{} }

func toySessionID(nativeID string) string { return contracts.SessionID(toyHarness.Name, nativeID) }

type toyRecord struct {
	Header string      `json:"header,omitzero"`
	Word   string      `json:"word,omitzero"`
	Items  []jsonl.Raw `json:"items,omitzero"`
}

var toyKinds = map[byte]contracts.Kind{
	'p': contracts.KindPrompt, 'a': contracts.KindReply, 'c': contracts.KindCall, 'r': contracts.KindResult,
	'm': contracts.KindResponse, 'u': contracts.KindUsage, 'o': contracts.KindOutcome, '$': contracts.KindCost,
}

// parseOptions splits "name,key=value,…".
func parseOptions(word string) (name string, options map[string]string) {
	name, rest, _ := strings.Cut(word, ",")
	options = map[string]string{}
	for option := range strings.SplitSeq(rest, ",") {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
	}
	return name, options
}

func (*toyAdapter) Normalize(value []byte, out *contracts.Output) error {
	var r toyRecord
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	if r.Header != "" {
		id, options := parseOptions(r.Header)
		if id == "?" {
			id = out.ContentKey()
		}
		out.Session(contracts.Session{ID: id, ForkOf: options["fork"], Parent: options["parent"], Alias: options["alias"], Channel: options["channel"]})
	}
	for _, item := range r.Items {
		out.Element(item)
		emitWord(jsonl.As[toyRecord](item).Word, out)
	}
	if r.Items == nil {
		emitWord(r.Word, out)
	}
	return nil
}

func emitWord(word string, out *contracts.Output) {
	out.Type("word")
	word, inherited := strings.CutPrefix(word, "^")
	text, options := parseOptions(word)
	if text == "reject" {
		out.Reject("it is forged")
		return
	}
	if text == "require" {
		out.Require("the file", options["sha256"])
		return
	}
	if text == "" {
		return
	}
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(options[name], 10, 64)
		return n
	}
	e := contracts.Event{
		Kind: toyKinds[text[0]], Text: text, Inherited: inherited, Agent: options["agent"], State: contracts.State(options["state"]),
		NativeID: options["id"], Key: options["key"], Revision: number("rev"), Time: contracts.Time(number("time")),
	}
	switch e.Kind {
	case contracts.KindCall:
		e.Command = text
		e.Call = options["call"]
	case contracts.KindResult:
		e.Call = cmp.Or(options["call"], text)
	}
	out.Emit(e)
}
