package events

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// toy reads the records that testdata/README.md describes.
type toy struct{}

var toyHarness = contracts.Harness{Name: "toy", Channels: []contracts.Channel{{Name: "transcript"}, {Name: "stream"}}, Types: []string{"word"}}

func (toy) Harness() *contracts.Harness               { return &toyHarness }
func (toy) Recognise(string, jsonl.Fields) bool       { return false }
func (toy) NewNormalizer(string) contracts.Normalizer { return &toy{} }

type toyRecord struct {
	Header string      `json:"header,omitzero"`
	Word   string      `json:"word,omitzero"`
	Items  []jsonl.Raw `json:"items,omitzero"`
}

var toyKinds = map[byte]contracts.Kind{
	'p': contracts.KindPrompt, 'a': contracts.KindReply, 'c': contracts.KindCall, 'r': contracts.KindResult,
	'm': contracts.KindResponse, 'u': contracts.KindUsage, 'o': contracts.KindOutcome,
}

// options splits "name,key=value,…".
func options(word string) (name string, values map[string]string) {
	name, rest, _ := strings.Cut(word, ",")
	values = map[string]string{}
	for option := range strings.SplitSeq(rest, ",") {
		key, value, _ := strings.Cut(option, "=")
		values[key] = value
	}
	return name, values
}

func (*toy) Normalize(value []byte, out *contracts.Output) error {
	var r toyRecord
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	if r.Header != "" {
		id, o := options(r.Header)
		if id == "?" {
			id = out.ContentKey()
		}
		out.Session(contracts.Session{ID: id, ForkOf: o["fork"], Parent: o["parent"], Channel: o["channel"]})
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
	text, o := options(word)
	if text == "reject" {
		out.Reject("it is forged")
		return
	}
	if text == "" {
		return
	}
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(o[name], 10, 64)
		return n
	}
	e := contracts.Event{
		Kind: toyKinds[text[0]], Text: text, Inherited: inherited,
		NativeID: o["id"], Key: o["key"], Revision: number("rev"), Time: contracts.Time(number("time")),
	}
	switch e.Kind {
	case contracts.KindCall:
		e.Command, e.Call = text, o["call"]
	case contracts.KindResult:
		e.Call = cmp.Or(o["call"], text)
	}
	out.Emit(e)
}
