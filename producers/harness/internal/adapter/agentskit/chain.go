package agentskit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
)

const genesis = "GENESIS"

// chain is how far a log has passed the checks that the gate makes of it.
type chain struct {
	Events int64
	// Run and Config are the first event's, to which the others are bound.
	Run, Config string
	// Head is the last event's hash, and empty in a legacy log.
	Head   string
	Broken bool
}

// add checks the next event. Only the first fault is named, as the rest follow from it.
func (c *chain) add(r *record, data []byte, out *contracts.Output) {
	if c.Broken {
		return
	}
	if c.Events++; c.Events == 1 {
		c.Run, c.Config = r.RunID, r.ConfigHash
		if len(r.EventHash) > 0 {
			c.Head = genesis
		} else {
			out.Gap("a legacy event log: it has no hash chain, and is not verified")
		}
	}
	if fault := c.fault(r, data); fault != "" {
		c.Broken, c.Head = true, ""
		out.Reject(fmt.Sprintf("the event log is broken: event %d %s", c.Events, fault))
		return
	}
	c.Head = r.EventHash.String()
}

func (c *chain) fault(r *record, data []byte) string {
	hashed := len(r.EventHash) > 0
	switch {
	case r.SchemaVersion != 1 || r.RunID == "" || !r.Payload.IsObject():
		return "is not an event of schema version 1"
	case r.Sequence != contracts.Known(c.Events):
		return "is missing or out of order"
	case r.RunID != c.Run || r.ConfigHash != c.Config:
		return "belongs to another run or contract"
	case hashed != (len(r.PreviousHash) > 0):
		return "has only one of its two hashes"
	case hashed != (c.Head != ""):
		return "mixes legacy and hashed records"
	case r.PreviousHash.String() != c.Head:
		return "does not continue the hash chain"
	case hashed && !matches(data, r.EventHash.String()):
		return "does not match its hash"
	}
	return ""
}

// matches reports whether hash is the SHA-256 of the event without it. The gate
// accepts two forms: canonical JSON (RFC 8785), and from older versions what
// JSON.stringify writes, which differs only in leaving members in their order.
func matches(event []byte, hash string) bool {
	body, err := withoutHash(event)
	if err != nil {
		return false
	}
	// Only JavaScript can write a lone surrogate anew, so strings with one stay as it wrote them.
	verbatim := !body.IsValid()
	for _, sorted := range []bool{true, false} {
		form := body.Clone()
		err := form.Canonicalize(jsontext.ReorderRawObjects(sorted), jsontext.AllowInvalidUTF8(verbatim), jsontext.PreserveRawStrings(verbatim))
		if sum := sha256.Sum256(form); err == nil && hex.EncodeToString(sum[:]) == hash {
			return true
		}
	}
	return false
}

func withoutHash(event []byte) (jsontext.Value, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(event), jsontext.AllowInvalidUTF8(true))
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	var members [][]byte
	for dec.PeekKind() == '"' {
		name, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		name = name.Clone()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		if string(name) != `"eventHash"` {
			members = append(members, fmt.Appendf(nil, "%s:%s", name, value))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
