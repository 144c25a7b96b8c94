package streams

import (
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"
)

// Role is a NATS user with a fixed set of permissions.
type Role string

// The roles that people are given.
const (
	// Analyst may subscribe and query, and gets credentials masked.
	Analyst Role = "analyst"
	// Publisher may also append.
	Publisher Role = "publisher"
	// Operator may do anything.
	Operator Role = "operator"
)

// Roles lists the roles that people are given.
func Roles() []Role { return []Role{Analyst, Publisher, Operator} }

// Inbox returns the prefix of the subjects on which a role gets replies. An analyst may subscribe to all of NATS's default
// inbox, so the other roles have their own.
func (r Role) Inbox() string {
	if r == Publisher || r == Operator {
		return "_INBOX_" + string(r)
	}
	return "_INBOX"
}

// InboxOption makes a connection use the role's inbox.
func (r Role) InboxOption() nats.Option { return nats.CustomInboxPrefix(r.Inbox()) }

// Connect connects to one of the comma-separated servers, as the user that the
// first URL names.
func Connect(urls string, options ...nats.Option) (*nats.Conn, error) {
	var role Role
	if first, err := url.Parse(strings.Split(urls, ",")[0]); err == nil {
		role = Role(first.User.Username())
	}
	conn, err := nats.Connect(urls, append([]nats.Option{
		nats.Name("ebo"),
		role.InboxOption(),
		// Errors reach the caller of what failed; the default handler would print them too.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, options...)...)
	if err == nil && role == "" && !conn.AuthRequired() {
		// A server without users lets everyone do what an operator may.
		conn.Opts.InboxPrefix = Operator.Inbox()
	}
	return conn, err
}
