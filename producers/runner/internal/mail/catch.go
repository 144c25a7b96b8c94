// Package mail catches the mail that a lab's app sends, by SMTP or through a provider's HTTP API, and shows each lane its own.
// It listens on loopback, keeps mail in memory, and sends nothing on.
package mail

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// A catch refuses a mail past these limits.
const (
	maxMailBytes  = 25 << 20
	maxTotalBytes = 256 << 20
	maxMails      = 10_000
)

// maxDigests bounds the digests of one inbox's mails, and of one mail's links.
const maxDigests = 100

var errFull = errors.New("the catch is full")

// message is a mail. Its recipients are bare addresses in lower case.
type message struct {
	time                      time.Time
	from, subject, html, text string
	to                        []string
	links, codes              []string
}

// Catch is a running catch.
type Catch struct {
	smtp, api net.Listener
	closers   []io.Closer

	mu       sync.Mutex
	messages []*message
	bytes    int
	// secrets are the codes, and the tokens in the links, of all mails.
	secrets []string
}

// Start starts a catch on ports of its own.
func Start() (*Catch, error) {
	c := &Catch{}
	var err error
	if c.smtp, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	if c.api, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, errors.Join(err, c.smtp.Close())
	}
	quiet := log.New(io.Discard, "", 0)
	smtpServer := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smtpSession{catch: c}, nil }))
	smtpServer.Domain, smtpServer.ErrorLog = "localhost", quiet
	smtpServer.MaxMessageBytes, smtpServer.MaxLineLength = maxMailBytes, maxMailBytes
	smtpServer.AllowInsecureAuth, smtpServer.EnableSMTPUTF8 = true, true
	apiServer := &http.Server{Handler: http.HandlerFunc(c.serveAPI), ReadHeaderTimeout: time.Minute, ErrorLog: quiet}
	c.closers = []io.Closer{smtpServer, apiServer, c.smtp, c.api}
	go func() { _ = smtpServer.Serve(c.smtp) }()
	go func() { _ = apiServer.Serve(c.api) }()
	return c, nil
}

// Close stops listening. What was caught can still be read.
func (c *Catch) Close() {
	for _, closer := range c.closers {
		_ = closer.Close()
	}
}

// Env returns the variables that point an app at the catch.
func (c *Catch) Env(names *study.Mail) map[string]string {
	host, port, _ := net.SplitHostPort(c.smtp.Addr().String())
	env := map[string]string{names.APIEnv: "http://" + c.api.Addr().String(), names.HostEnv: host, names.PortEnv: port, names.UserEnv: "lab", names.PasswordEnv: "lab"}
	delete(env, "")
	return env
}

// add keeps a mail, and returns its number.
func (c *Catch) add(m *message) (int, error) {
	m.time = time.Now()
	for i, address := range m.to {
		m.to[i] = strings.ToLower(address)
	}
	m.findLinksAndCodes()
	size := len(m.html) + len(m.text)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.messages) == maxMails || c.bytes+size > maxTotalBytes {
		return 0, errFull
	}
	c.bytes += size
	c.messages = append(c.messages, m)
	c.secrets = append(c.secrets, m.secrets()...)
	return len(c.messages), nil
}

// Count returns how many mails were caught, for any address.
func (c *Catch) Count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.messages)
}

func (c *Catch) messagesTo(address string) []*message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool { return !slices.Contains(m.to, strings.ToLower(address)) })
}

// Redact takes the codes, and the tokens in the links, of all mails so far out of a text.
func (c *Catch) Redact(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "REDACTED")
	}
	return text
}

// Digests returns what may be stored of the first mails to an address.
func (c *Catch) Digests(address string) (digests []study.MailDigest) {
	messages := c.messagesTo(address)
	for _, m := range messages[:min(len(messages), maxDigests)] {
		// A code in the subject could be found again by trying each.
		d := study.MailDigest{Time: contracts.TimeOf(m.time), From: digest(m.from), To: digest(address), Subject: digest(c.Redact(m.subject)), Codes: len(m.codes)}
		for _, link := range m.links {
			d.Links = append(d.Links, digest(link))
		}
		digests = append(digests, d)
	}
	return digests
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
