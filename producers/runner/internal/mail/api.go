package mail

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/mail"
	"slices"
	"strings"
)

// apiMail is a request to send, as Resend, Postmark or SendGrid takes it. The standard library reads its fields in any letter case.
type apiMail struct {
	recipients
	From                           addresses
	Subject                        string
	HTML, Text, HTMLBody, TextBody string
	// These two are SendGrid's.
	Content          []struct{ Type, Value string }
	Personalizations []struct {
		recipients
		Subject string
	}
}

type recipients struct{ To, CC, BCC addresses }

// addresses is read from a string of them, from an object with one, or from a list of either.
type addresses []string

func (a *addresses) UnmarshalJSON(data []byte) error {
	var (
		text   string
		object struct{ Email string }
		list   []addresses
	)
	switch {
	case json.Unmarshal(data, &text) == nil:
	case json.Unmarshal(data, &object) == nil:
		text = object.Email
	default:
		err := json.Unmarshal(data, &list)
		*a = slices.Concat(list...)
		return err
	}
	if text == "" {
		return nil
	}
	parsed, err := mail.ParseAddressList(text)
	for _, address := range parsed {
		*a = append(*a, address.Address)
	}
	return err
}

func (a *apiMail) message() *message {
	m := &message{
		from: strings.Join(a.From, ", "), to: slices.Concat(a.To, a.CC, a.BCC), subject: a.Subject,
		html: cmp.Or(a.HTML, a.HTMLBody), text: cmp.Or(a.Text, a.TextBody),
	}
	for _, part := range a.Content {
		m.addBody(part.Type, part.Value)
	}
	for _, p := range a.Personalizations {
		m.to = slices.Concat(m.to, p.To, p.CC, p.BCC)
		m.subject = cmp.Or(m.subject, p.Subject)
	}
	return m
}

// serveAPI takes one mail or a list at any path, since the providers' paths differ.
func (c *Catch) serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	mails, isList, err := readMails(http.MaxBytesReader(w, r.Body, maxMailBytes))
	var receipts []receipt
	for i := 0; i < len(mails) && err == nil; i++ {
		var number int
		number, err = c.add(mails[i])
		receipts = append(receipts, receipt{ID: fmt.Sprint("mail-", number), MessageID: fmt.Sprint("mail-", number), Message: "OK"})
	}
	var answer any
	switch {
	case err != nil:
		w.WriteHeader(http.StatusUnprocessableEntity)
		answer = map[string]string{"message": "the lab's catch cannot take this mail: " + err.Error()}
	case strings.HasSuffix(r.URL.Path, "/mail/send"): // SendGrid
		w.Header().Set("X-Message-Id", receipts[0].ID)
		w.WriteHeader(http.StatusAccepted)
		return
	case isList && strings.HasSuffix(r.URL.Path, "/email/batch"): // Postmark
		answer = receipts
	case isList:
		answer = map[string]any{"data": receipts}
	default:
		answer = receipts[0]
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// receipt has the fields of Resend's answer, and of Postmark's.
type receipt struct {
	ID        string `json:"id"`
	MessageID string
	ErrorCode int
	Message   string
}

func readMails(body io.Reader) (messages []*message, isList bool, err error) {
	var raw json.RawMessage
	if err := json.NewDecoder(body).Decode(&raw); err != nil {
		return nil, false, fmt.Errorf("it is not JSON: %w", err)
	}
	mails := make([]apiMail, 1)
	isList = raw[0] == '['
	if isList {
		err = json.Unmarshal(raw, &mails)
	} else {
		err = json.Unmarshal(raw, &mails[0])
	}
	for i := range mails {
		messages = append(messages, mails[i].message())
	}
	if err == nil && (len(messages) == 0 || slices.ContainsFunc(messages, func(m *message) bool { return len(m.to) == 0 })) {
		err = errors.New("it has no recipient")
	}
	return messages, isList, err
}
