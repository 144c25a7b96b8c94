package streams

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

// A request does not say who sent it, but the servers let only publishers and operators listen on
// their own inboxes. So what goes anywhere else is masked, which needs no further permission in a
// cluster's configuration, and also covers an analyst who listens to the replies of others.

// HeaderMasked is on each message of an answer whose credentials are masked.
const HeaderMasked = "Ebo-Masked"

func analystsHear(inbox string) bool {
	root, _, _ := strings.Cut(inbox, ".")
	return root != Publisher.Inbox() && root != Operator.Inbox()
}

// GetsMasked reports whether the answers to a connection's queries have their credentials masked.
func GetsMasked(conn *nats.Conn) bool { return analystsHear(conn.Opts.InboxPrefix) }

type maskingKey struct{}

// masking is how the rows of one answer are masked.
type masking struct {
	mu     sync.Mutex
	masker func() (*secrets.Masker, error)
}

// withMasking returns the context of an answer to an inbox.
func withMasking(ctx context.Context, inbox string) context.Context {
	if !analystsHear(inbox) {
		return ctx
	}
	return context.WithValue(ctx, maskingKey{}, &masking{masker: func() (*secrets.Masker, error) { return new(secrets.Masker), nil }})
}

// Masked reports whether a context is that of an answer which an analyst may read. [Rows] masks
// its strings. A handler must itself mask what it sends as bytes, and what it searches in.
func Masked(ctx context.Context) bool { return ctx.Value(maskingKey{}) != nil }

// MaskWith chooses the masker of an answer's next rows, if they are masked. It is called for each row.
func MaskWith(ctx context.Context, masker func() (*secrets.Masker, error)) {
	if m, masked := ctx.Value(maskingKey{}).(*masking); masked {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.masker = masker
	}
}

// freeText names the fields in which a word that looks random is masked too. In others it is an id.
var freeText = strings.Fields("added alternative args command detail error excerpt failures label note notes problem prompt prompts rationale reason removed reply text title")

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

// encodeFor is like [Encode], for a value that goes into the answer of a context.
func encodeFor(ctx context.Context, value any) ([]byte, error) {
	m, masked := ctx.Value(maskingKey{}).(*masking)
	if !masked {
		return Encode(value)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	masker, err := m.masker()
	if err != nil {
		return nil, err
	}
	return encodeMasked(masker, value)
}

// encodeMasked is like [Encode], with asterisks for whatever may be a credential in the value's strings.
func encodeMasked(masker *secrets.Masker, value any) ([]byte, error) {
	marshalString := json.MarshalToFunc(func(enc *jsontext.Encoder, text string) error {
		mask := masker.Name
		if inFreeText(enc) {
			mask = masker.Text
		}
		return enc.WriteToken(jsontext.String(mask(text)))
	})
	return json.Marshal(value, wire, json.WithMarshalers(marshalString))
}
