package streams

import (
	"net/url"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
)

// Role is a NATS user, and what it may do.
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

// answerer is the user that answers queries. Whoever asks chooses the reply's
// subject, so this user may publish on inboxes and nowhere else.
const answerer Role = "answerer"

// Roles lists the roles that people are given.
func Roles() []Role { return []Role{Analyst, Publisher, Operator} }

// inbox is where a role gets replies. An analyst may listen to all of NATS's
// default inbox, so the others have one of their own.
func (r Role) inbox() string {
	if r == Publisher || r == Operator {
		return "_INBOX_" + string(r)
	}
	return "_INBOX"
}

// Replies has a connection take its replies where the role may.
func (r Role) Replies() nats.Option { return nats.CustomInboxPrefix(r.inbox()) }

func (r Role) permissions() *server.Permissions {
	publish := []string{contracts.QuerySubjects + ">"}
	subscribe := []string{contracts.EventSubjects + ">", contracts.AssertionSubjects + ">", Analyst.inbox() + ".>"}
	var deny []string
	switch r {
	case Operator:
		return nil
	case Publisher:
		publish = slices.Concat(publish, logSubjects(), []string{"$JS.API.STREAM.INFO." + streamName, "$JS.API.STREAM.MSG.GET." + streamName})
		subscribe, deny = append(subscribe, r.inbox()+".>"), []string{contracts.FactSubjects + string(contracts.FactErasure.Name()) + ".>"}
	case answerer:
		publish = []string{Analyst.inbox() + ".>", Publisher.inbox() + ".>", Operator.inbox() + ".>"}
		subscribe = []string{contracts.QuerySubjects + ">", contracts.AdminSubjects + ">", "$SRV.>"}
	}
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: publish, Deny: deny},
		Subscribe: &server.SubjectPermission{Allow: subscribe},
	}
}

// Connect connects to one of the comma-separated servers, as the user that the
// first URL names.
func Connect(urls string, options ...nats.Option) (*nats.Conn, error) {
	var role Role
	if first, err := url.Parse(strings.Split(urls, ",")[0]); err == nil {
		role = Role(first.User.Username())
	}
	conn, err := nats.Connect(urls, append([]nats.Option{
		nats.Name("ebo"),
		role.Replies(),
		// Errors reach the caller of what failed; the default handler would print them too.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, options...)...)
	if err == nil && role == "" && !conn.AuthRequired() {
		// A server without users lets everyone do what an operator may.
		conn.Opts.InboxPrefix = Operator.inbox()
	}
	return conn, err
}
