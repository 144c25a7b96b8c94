package mail

import (
	"errors"
	"io"

	gomessage "github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // for mails that are not in UTF-8
	gomail "github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// smtpSession takes any sender, recipient and password.
type smtpSession struct {
	catch *Catch
	from  string
	to    []string
}

func (*smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (*smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, _ string) error { return nil }), nil
}

func (s *smtpSession) Mail(from string, _ *smtp.MailOptions) error {
	s.from = from
	return nil
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *smtpSession) Reset()      { s.from, s.to = "", nil }
func (*smtpSession) Logout() error { return nil }

func (s *smtpSession) Data(data io.Reader) error {
	m := &message{from: s.from, to: s.to}
	err := m.read(data)
	if err == nil {
		_, err = s.catch.add(m)
	}
	return err
}

// read takes the subject and the texts from a MIME message, and leaves its attachments.
func (m *message) read(data io.Reader) error {
	reader, err := gomail.CreateReader(data)
	if err != nil && !gomessage.IsUnknownCharset(err) {
		return err
	}
	m.subject, _ = reader.Header.Subject() // with an error, it is returned undecoded
	for {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !gomessage.IsUnknownCharset(err) {
			return err
		}
		header, inline := part.Header.(*gomail.InlineHeader)
		if !inline {
			continue
		}
		body, err := io.ReadAll(part.Body)
		if err != nil {
			return err
		}
		contentType, _, _ := header.ContentType()
		m.addBody(contentType, string(body))
	}
}

func (m *message) addBody(contentType, body string) {
	switch contentType {
	case "text/html":
		m.html += body
	case "text/plain":
		m.text += body
	}
}
