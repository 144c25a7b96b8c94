package events

import (
	"cmp"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// gathering is what one message adds to one part.
type gathering struct {
	id           string // the session's
	part         part
	parentBefore string
	index        index
	block        block
	// kin holds the sessions that this message has already related it to.
	kin map[string]bool
	// held is the key that it last held, which the records of one response repeat.
	held uint64
	// inherited is nil unless the message has history that the session declares as copied.
	inherited *gathering
}

func (g *gathering) save(b *store.Batch, slot string, position uint64) {
	key, p := g.id+slot, &g.part
	if n := len(p.Arrivals); n == 0 && p.Groups != 0 || n > 0 && p.Arrivals[n-1].Groups != p.Groups {
		p.Arrivals = append(p.Arrivals, arrival{p.Groups, position})
	}
	parts.Set(b, key, *p)
	if len(g.index.Records) > 0 {
		indexes.Set(b, key+store.Number(position), g.index)
	}
	if len(g.block) > 0 {
		p.setBlock(b, key+store.Number(position), g.block)
	}
}

// gatherings saves growing a block anew for each message.
var gatherings = sync.Pool{New: func() any { return new(gathering) }}

func (g *gathering) release() {
	clear(g.block)
	*g = gathering{block: g.block[:0], index: index{Records: g.index.Records[:0], Keys: g.index.Keys[:0]}}
	gatherings.Put(g)
}

// current returns the gathering of the session that the source is in, or nil if
// it has named none.
func (in *intake) current() *gathering {
	named, binding := in.reading.Session, in.source.Chain.Tail.Binding
	bound := binding != contracts.Binding{}
	if named.ID == "" && !bound {
		return nil
	}
	g := in.gathered[named.ID]
	if g == nil {
		g = in.gather(named.ID)
	}
	if g.part.Session == named {
		return g
	}
	g.part.Session.Merge(named)
	if declared := g.part.Session; !bound {
		if declared.Parent != "" && declared.Parent != declared.ID {
			g.part.Parent = in.name(in.source.Harness, declared.Parent)
		}
		if declared.Alias != "" && declared.Alias != declared.ID && in.gathered[declared.Alias] == nil {
			link := &in.gather(declared.Alias).part
			link.Parent, link.Link = g.id, true
		}
		if declared.ForkOf != "" {
			in.relate(g, contracts.SessionID(in.source.Harness, declared.ForkOf))
		}
	}
	return g
}

func (in *intake) gather(nativeID string) *gathering {
	g := gatherings.Get().(*gathering)
	parent, harness, called := "", in.source.Harness, nativeID
	switch binding := in.source.Chain.Tail.Binding; {
	case binding == contracts.Binding{}:
		g.id = contracts.SessionID(harness, called)
	case nativeID == "":
		harness, called = binding.Harness, binding.Session
		g.id = contracts.SessionID(harness, called)
	default:
		// The same native id in another attempt's folder is another session.
		parent = in.name(binding.Harness, binding.Session)
		g.id = contracts.DeriveID(parent, harness, called)
	}
	var known bool
	if g.part, known = parts.Get(in.b, g.id+in.id); known {
		g.parentBefore = g.part.Parent
	} else {
		in.register(g.id, harness, called)
		g.part, in.reading.Loose = in.reading.Loose, part{}
		g.part.Since, g.part.Parent = in.position, parent
		members.Set(in.b, in.id+g.id, struct{}{})
		in.source.Sessions++
	}
	in.gathered[nativeID] = g
	return g
}

// name returns a session's id, and remembers what the harness calls it.
func (in *intake) name(harness, nativeID string) string {
	id := contracts.SessionID(harness, nativeID)
	in.register(id, harness, nativeID)
	return id
}

func (in *intake) register(id, harness, nativeID string) {
	if s, known := sessions.Get(in.b, id); !known || s.Derived {
		sessions.Set(in.b, id, session{Harness: harness, NativeID: contracts.Clip(nativeID, 512)})
	}
}

// addEvents stores a record's events.
func (in *intake) addEvents(g *gathering, r *contracts.Record, cite contracts.Citation) {
	inherits := false
	for i := range r.Events {
		switch e := &r.Events[i]; {
		case !e.Inherited:
			in.add(g, e, cite)
		case in.source.Chain.Tail.Binding == contracts.Binding{}:
			inherits = true
			in.add(in.inheritedOf(g), e, cite)
			g.part.Events++
		default: // a bundle has all of its sessions
			g.part.Events++
		}
	}
	if !inherits {
		return
	}
	g.inherited.part.addHash(r.Hash)
	g.inherited.index.Records = append(g.inherited.index.Records, r.Hash)
	if g.part.Parent != "" {
		in.relate(g, g.part.Parent)
	}
}

// add stores an event without what its key and kind already say.
func (in *intake) add(g *gathering, e *contracts.Event, cite contracts.Citation) {
	g.part.Events++
	unbound := in.source.Chain.Tail.Binding == contracts.Binding{}
	copiesHistory := in.harness.Channel(g.part.Session.Channel).CopiesHistory && !g.part.Inherited
	if unbound && !copiesHistory {
		in.noteOpening(g, e)
	}
	g.part.Start = cmp.Or(g.part.Start, e.Time)
	g.part.Groups |= 1 << groupOf(e)
	if e.Key != "" {
		k := keyed{Hash: xxhash.Sum64String(string(e.Kind) + " " + e.Key), Revision: e.Revision, Time: e.Time, At: len(g.block), Group: groupOf(e)}
		k.Copyable = copiesHistory && unbound
		g.index.Keys = append(g.index.Keys, k)
		// Any copied history has a prompt or a response, so those are enough to find it by.
		if k.Copyable && (e.Kind == contracts.KindPrompt || e.Kind == contracts.KindResponse) && k.Hash != g.held {
			in.hold(g, k.Hash)
			g.held = k.Hash
		}
	}
	e.Key, e.Revision, e.Inherited, e.Origin.Kind = "", 0, false, ""
	e.Cite = contracts.Citation{Offset: cite.Offset, Length: cite.Length}
	g.block = append(g.block, *e)
}

func (in *intake) hold(g *gathering, hash uint64) {
	key := store.Number(hash ^ xxhash.Sum64String(in.source.Harness))
	if first, held := holders.Get(in.b, key); held {
		in.relate(g, first)
	} else {
		holders.Set(in.b, key, g.id)
	}
}

func (in *intake) relate(g *gathering, other string) {
	if other == g.id || g.kin[other] {
		return
	}
	if g.kin == nil {
		g.kin = map[string]bool{}
	}
	g.kin[other] = true
	relatives.Set(in.b, g.id+other, struct{}{})
	relatives.Set(in.b, other+g.id, struct{}{})
}
