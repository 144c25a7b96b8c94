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

// chain is the state of validating an event log with the same checks that the gate makes.
type chain struct {
	Events int64
	// Run and Config come from the first event. All later events must have the same values.
	Run, Config string
	// Head is the last event's hash, and empty in a legacy log.
	Head   string
	Broken bool
}

// add validates the next event. Only the first problem is reported, because later ones follow from it.
func (c *chain) add(r *record, data []byte, out *contracts.Output) {
	if c.Broken {
		return
	}
	c.Events++
	if c.Events == 1 {
		c.Run, c.Config = r.RunID, r.ConfigHash
		if len(r.EventHash) > 0 {
			c.Head = genesis
		} else {
			out.Gap("a legacy event log: it has no hash chain, and is not verified")
		}
	}
	if problem := c.validate(r, data); problem != "" {
		c.Broken = true
		c.Head = ""
		out.Reject(fmt.Sprintf("the event log is broken: event %d %s", c.Events, problem))
		return
	}
	c.Head = r.EventHash.String()
}

// validate returns what is wrong with the event, or "" if it is valid.
func (c *chain) validate(r *record, data []byte) string {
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
	case hashed && !matchesHash(data, r.EventHash.String()):
		return "does not match its hash"
	}
	return ""
}

// matchesHash reports whether hash is the SHA-256 of the event without it. The gate
// accepts two forms: canonical JSON (RFC 8785), and from older versions what
// JSON.stringify writes, which differs only in leaving members in their order.
func matchesHash(event []byte, hash string) bool {
	body, err := withoutHash(event)
	if err != nil {
		return false
	}
	// Only JavaScript can encode a lone surrogate again, so the strings of an event that has one are kept as they were
	// written.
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
