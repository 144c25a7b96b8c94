package streams

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/secrets"
)

// A request does not say who sent it, but the servers let only publishers and operators listen on
// their own inboxes. So what goes anywhere else is masked, which needs no further permission in a
// cluster's configuration, and also covers an analyst who listens to the replies of others.

// HeaderMasked is on each message of an answer whose credentials are masked.
const HeaderMasked = "Ebo-Masked"

func analystsHear(inbox string) bool {
	root, _, _ := strings.Cut(inbox, ".")
	return root != Publisher.inbox() && root != Operator.inbox()
}

// GetsMasked reports whether the answers to a connection's queries have their credentials masked.
func GetsMasked(conn *nats.Conn) bool { return analystsHear(conn.Opts.InboxPrefix) }

type maskedKey struct{}

// Masked reports whether a context is that of an answer which an analyst may read. [Rows] masks
// its strings. A handler must itself mask what it sends as bytes, and what it searches in.
func Masked(ctx context.Context) bool {
	masked, _ := ctx.Value(maskedKey{}).(bool)
	return masked
}

// freeText names the fields in which a word that looks random is masked too. In others it is an id.
var freeText = strings.Fields("added alternative args command detail error excerpt failures label note notes problem prompt prompts rationale reason removed reply text title")

var maskedWire = json.JoinOptions(wire, json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, text string) error {
	mask := secrets.MaskName
	if inFreeText(enc) {
		mask = secrets.MaskText
	}
	return enc.WriteToken(jsontext.String(mask(text)))
})))

// inFreeText reports whether the next token is the value of such a field, or an item of it.
func inFreeText(enc *jsontext.Encoder) bool {
	kind, written := enc.StackIndex(enc.StackDepth())
	if kind == '{' && written%2 == 0 {
		return false // it is a name
	}
	at := enc.StackPointer()
	if kind == '[' && written > 0 {
		at = at.Parent()
	}
	return slices.Contains(freeText, at.LastToken()) || at.Parent().LastToken() == "prompts"
}

// EncodeFor is like [Encode], for a value that goes into the answer of a context.
func EncodeFor(ctx context.Context, value any) ([]byte, error) {
	if Masked(ctx) {
		return encodeMasked(value)
	}
	return Encode(value)
}

// encodeMasked is like [Encode], with asterisks for whatever may be a credential in the value's strings.
func encodeMasked(value any) ([]byte, error) { return json.Marshal(value, maskedWire) }
