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

// A request does not say who sent it, but only publishers and operators may subscribe to their own inboxes. So an answer
// to any other inbox is masked. That needs no further permission in a cluster's configuration, and it also covers an
// analyst who subscribes to the replies of others.

// HeaderMasked is on each message of an answer whose credentials are masked.
const HeaderMasked = "Ebo-Masked"

func analystsCanRead(inbox string) bool {
	root, _, _ := strings.Cut(inbox, ".")
	return root != Publisher.Inbox() && root != Operator.Inbox()
}

// GetsMasked reports whether the answers to a connection's queries have their credentials masked.
func GetsMasked(conn *nats.Conn) bool { return analystsCanRead(conn.Opts.InboxPrefix) }

// RequestMasked makes a new connection get masked answers, whatever its role. Every role may use an analyst's inbox.
func RequestMasked(conn *nats.Conn) { conn.Opts.InboxPrefix = Analyst.Inbox() }

type maskingKey struct{}

// masking holds the masker for the rows of one answer, or for a log's announcements.
type masking struct {
	mu      sync.Mutex
	masker  func() (*secrets.Masker, error)
	encoder *maskingEncoder
}

// newMasking returns a masking whose masker has learnt no credential.
func newMasking() *masking {
	return &masking{masker: func() (*secrets.Masker, error) { return new(secrets.Masker), nil }, encoder: newMaskingEncoder()}
}

// withMasking returns the context for an answer to an inbox, which masks the answer if analysts can read that inbox.
func withMasking(ctx context.Context, inbox string) context.Context {
	if !analystsCanRead(inbox) {
		return ctx
	}
	return context.WithValue(ctx, maskingKey{}, newMasking())
}

// Masked reports whether a context belongs to an answer that an analyst may read. [Rows] masks the strings in such an
// answer. A handler must itself mask the bytes that it sends, and the text that it searches.
func Masked(ctx context.Context) bool { return ctx.Value(maskingKey{}) != nil }

// MaskWith sets the masker for an answer's next rows, if the answer is masked. The function is called for each row.
func MaskWith(ctx context.Context, masker func() (*secrets.Masker, error)) {
	if m, masked := ctx.Value(maskingKey{}).(*masking); masked {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.masker = masker
	}
}

// freeText names the fields in which any word that looks random is masked too. In other fields such a word is an id.
var freeText = strings.Fields("added advice alternative args command detail error excerpt failures label note notes problem " +
	"prompt prompts rationale reason removed reply text title")

// inFreeText reports whether the encoder's next token is the value of a field in freeText, or an item of that value.
func inFreeText(enc *jsontext.Encoder) bool {
	kind, written := enc.StackIndex(enc.StackDepth())
	if kind == '{' && written%2 == 0 {
		return false // The token is a field's name.
	}
	at := enc.StackPointer()
	if kind == '[' && written > 0 {
		at = at.Parent()
	}
	return slices.Contains(freeText, at.LastToken()) || at.Parent().LastToken() == "prompts"
}

// encodeFor is like [Encode], and masks the value if the context belongs to a masked answer.
func encodeFor(ctx context.Context, value any) ([]byte, error) {
	m, masked := ctx.Value(maskingKey{}).(*masking)
	if !masked {
		return Encode(value)
	}
	return m.encode(value)
}

// encode is like [Encode], with asterisks for whatever may be a credential in the value's strings.
func (m *masking) encode(value any) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	masker, err := m.masker()
	if err != nil {
		return nil, err
	}
	return m.encoder.encode(masker, value)
}

// A maskingEncoder remembers up to maxRemembered strings of up to maxRememberedLength bytes.
const maxRemembered, maxRememberedLength = 4096, 256

// maskingEncoder encodes rows for an analyst. Most of their strings are the same few names and reasons, so it remembers how it masked them.
type maskingEncoder struct {
	options json.Options
	masker  *secrets.Masker
	masked  map[maskedString]string
}

type maskedString struct {
	text       string
	isFreeText bool
}

func newMaskingEncoder() *maskingEncoder {
	e := &maskingEncoder{masker: new(secrets.Masker), masked: map[maskedString]string{}}
	e.options = json.JoinOptions(jsonOptions, json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, text string) error {
		return enc.WriteToken(jsontext.String(e.mask(maskedString{text, inFreeText(enc)})))
	})))
	return e
}

// encode masks and encodes a value. The masker must not change afterwards.
func (e *maskingEncoder) encode(masker *secrets.Masker, value any) ([]byte, error) {
	if masker != e.masker && (masker.HasLearnt() || e.masker.HasLearnt()) {
		clear(e.masked)
	}
	e.masker = masker
	return json.Marshal(value, e.options)
}

func (e *maskingEncoder) mask(s maskedString) string {
	mask := e.masker.Name
	if s.isFreeText {
		mask = e.masker.Text
	}
	if len(s.text) > maxRememberedLength {
		return mask(s.text)
	}
	masked, known := e.masked[s]
	if !known {
		if len(e.masked) == maxRemembered {
			clear(e.masked)
		}
		masked = mask(s.text)
		e.masked[s] = masked
	}
	return masked
}
