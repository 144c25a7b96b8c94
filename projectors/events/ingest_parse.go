package events

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// parsedMessage is a message of a source, with the records and events in it.
type parsedMessage struct {
	ev               *Events
	position         uint64
	sourceID         string
	harnessName      string
	harness          *contracts.Harness
	startsGeneration bool
	length           int
	// state is where the source's next message goes on.
	state parseState
	// stored is shared by the source's pending messages. Only Apply may use it.
	stored *storedSource
	*parseBuffers
}

// storedSource is what the view holds of a source's newest generation.
type storedSource struct {
	source sourceInfo
	parser parserState
}

// parseState is the part of a [storedSource] that parsing needs. It depends only on the source's own messages.
type parseState struct {
	chain           streams.Chain
	splitter        jsonl.Splitter
	normalizer      []byte
	normalizerError string
	session         contracts.Session
}

// parsedValue is one JSON value, which holds several records if it is a document, or else some malformed text.
type parsedValue struct {
	at      jsonl.Place
	length  int
	records []contracts.Record
	// malformed is the cause, and hash is that of the malformed text.
	malformed string
	hash      uint64
}

// parseBuffers is the memory of a [parsedMessage] that is reused once the message is applied.
type parseBuffers struct {
	values []parsedValue
	// The values' records are slices of records, and their events slices of events.
	records []contracts.Record
	events  []contracts.Event
}

// Many small messages are pending at once, and would each come to hold a large one's memory if they shared a pool.
var (
	smallParseBuffers = sync.Pool{New: func() any { return new(parseBuffers) }}
	largeParseBuffers = sync.Pool{New: func() any { return new(parseBuffers) }}
)

const smallMessage = 16 << 10

func parseBuffersFor(length int) *sync.Pool {
	if length <= smallMessage {
		return &smallParseBuffers
	}
	return &largeParseBuffers
}

func (p *parsedMessage) release() {
	clear(p.values)
	clear(p.records)
	clear(p.events)
	p.values, p.records, p.events = p.values[:0], p.records[:0], p.events[:0]
	parseBuffersFor(p.length).Put(p.parseBuffers)
	p.parseBuffers = nil
}

type messageBuffer [streams.ChunkSize + 4096]byte

var messageBuffers = sync.Pool{New: func() any { return new(messageBuffer) }}

// parser is the [jsonl.Sink] that fills in a [parsedMessage].
type parser struct {
	*parsedMessage
	ctx        context.Context
	own        worker.OwnView
	normalizer contracts.Normalizer
	output     *contracts.Output
}

// parse reads a message that holds a range of a source's bytes. It returns nil for any other message.
func (ev *Events) parse(ctx context.Context, own worker.OwnView, m *streams.Message, previous worker.Prepared) (worker.Prepared, error) {
	tokens, isNative := strings.CutPrefix(m.Subject, contracts.NativeSubjects)
	if !isNative {
		return nil, nil
	}
	p := &parser{parsedMessage: &parsedMessage{ev: ev, position: m.Position, sourceID: contracts.SourceID(m.Subject)}, ctx: ctx, own: own}
	p.harnessName, _, _ = strings.Cut(tokens, ".")
	adapter, _ := ev.adapter(p.harnessName)
	p.harness = adapter.Harness()
	if earlier, pending := previous.(*parsedMessage); pending {
		p.state, p.stored = earlier.state, earlier.stored
	} else {
		own.Read(p.load)
	}
	buf := messageBuffers.Get().(*messageBuffer)
	defer messageBuffers.Put(buf)
	chain := &p.state.chain
	data, startsGeneration, err := chain.NextTrusted(m, buf[:0], func(write func([]byte) error) (err error) {
		own.ReadInOrder(func(view store.Reader) { err = ev.copyBytes(ctx, view, p.cite(0, chain.Tail.Size), write) })
		return err
	})
	if err != nil {
		return nil, err
	}
	if startsGeneration {
		p.state = parseState{chain: *chain}
	}
	p.startsGeneration, p.length = startsGeneration, len(data)
	p.parseBuffers = parseBuffersFor(p.length).Get().(*parseBuffers)
	readable := chain.Tail.Framing != contracts.FramingBytes && chain.Broken == ""
	if readable && len(data) > 0 {
		err = p.normalize(adapter, data, !m.Chained())
	}
	return p.parsedMessage, err
}

// load takes the source's state from the view.
func (p *parser) load(view store.Reader) {
	s := &storedSource{}
	s.source, _ = sources.Get(view, p.sourceID)
	s.parser, _ = parserStates.Get(view, p.sourceID)
	p.stored = s
	p.state = parseState{
		chain: s.source.Chain, splitter: s.parser.Splitter, session: s.parser.Session,
		normalizer: s.parser.Normalizer, normalizerError: s.source.NormalizerError,
	}
}

// normalize restores the source's normalizer, feeds it the bytes through the splitter, and saves its state again.
// If final is set, the end of the bytes also ends a record.
func (p *parser) normalize(adapter contracts.Adapter, data []byte, final bool) error {
	tail, splitter := &p.state.chain.Tail, &p.state.splitter
	p.normalizer = adapter.NewNormalizer(tail.Path)
	p.output = contracts.NewOutput(p.harness, p.state.session)
	if len(p.state.normalizer) > 0 {
		p.noteNormalizerError(contracts.RestoreNormalizer(p.state.normalizer, p.normalizer))
	}
	splitter.Document = tail.Framing == contracts.FramingDocument
	if err := splitter.Feed(data, final, p); err != nil {
		return err
	}
	if tornLength := splitter.Size - splitter.Start; tornLength > 0 {
		p.ev.tornRecords.put(p.position, data[max(0, int64(len(data))-tornLength):])
	}
	saved, err := contracts.SaveNormalizer(p.normalizer)
	p.state.normalizer = saved
	p.noteNormalizerError(err)
	return nil
}

// noteNormalizerError keeps the first error, after which the rest of the generation is not normalized.
func (p *parser) noteNormalizerError(err error) {
	if err != nil && p.state.normalizerError == "" {
		p.state.normalizerError = contracts.Clip(err.Error(), 300)
	}
}

// Record implements [jsonl.Sink].
func (p *parser) Record(value []byte, at jsonl.Place) error {
	var records []contracts.Record
	if p.state.normalizerError == "" {
		var err error
		records, err = p.output.Read(p.normalizer, value)
		if errors.Is(err, jsonl.ErrSyntax) {
			return err
		}
		p.noteNormalizerError(err)
	}
	if p.state.normalizerError != "" {
		p.Malformed(value, at, "not read: "+p.state.normalizerError)
		return nil
	}
	// The output reuses its records and events, so they are copied.
	firstRecord := len(p.records)
	for _, r := range records {
		firstEvent := len(p.events)
		p.events = append(p.events, r.Events...)
		r.Events = p.events[firstEvent:]
		p.records = append(p.records, r)
		p.state.session = r.Session
	}
	p.values = append(p.values, parsedValue{at: at, length: len(value), records: p.records[firstRecord:]})
	return nil
}

// Malformed implements [jsonl.Sink].
func (p *parser) Malformed(text []byte, at jsonl.Place, cause string) {
	p.values = append(p.values, parsedValue{at: at, length: len(text), malformed: cause, hash: xxhash.Sum64(text)})
}

// Reread implements [jsonl.Sink]. The view knows where the earlier bytes lie only once their messages are applied.
func (p *parser) Reread(from, to int64) (data []byte, err error) {
	// The buffer has room for the message's own bytes too, which the splitter appends.
	buf := make([]byte, 0, p.state.chain.Tail.Size-from)
	p.own.ReadInOrder(func(view store.Reader) { data, err = p.ev.appendBytes(p.ctx, view, p.cite(from, to-from), buf) })
	return data, err
}

func (p *parser) cite(offset, length int64) contracts.Citation {
	return contracts.Citation{Source: p.sourceID, Generation: p.state.chain.Tail.Generation, Offset: offset, Length: length}
}
