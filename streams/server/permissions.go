package server

import (
	"slices"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// answerer is the user that answers queries. The client that asks chooses the reply's subject, so this user may publish only on inboxes.
const answerer streams.Role = "answerer"

// permissions returns the subjects that a role may use, or nil if it may use all.
func permissions(r streams.Role) *natsserver.Permissions {
	publish := []string{contracts.QuerySubjects + ">"}
	subscribe := []string{contracts.EventSubjects + ">", contracts.AssertionSubjects + ">", streams.Analyst.Inbox() + ".>"}
	var deny []string
	switch r {
	case streams.Operator:
		return nil
	case streams.Publisher:
		readAPI := []string{"$JS.API.STREAM.INFO." + streams.StreamName, "$JS.API.STREAM.MSG.GET." + streams.StreamName}
		publish = slices.Concat(publish, streams.LogSubjects(), readAPI)
		subscribe = append(subscribe, r.Inbox()+".>")
		deny = []string{contracts.FactSubjects + string(contracts.FactErasure.Name()) + ".>"}
	case answerer:
		publish = []string{streams.Analyst.Inbox() + ".>", streams.Publisher.Inbox() + ".>", streams.Operator.Inbox() + ".>"}
		subscribe = []string{contracts.QuerySubjects + ">", contracts.AdminSubjects + ">", "$SRV.>"}
	}
	return &natsserver.Permissions{
		Publish:   &natsserver.SubjectPermission{Allow: publish, Deny: deny},
		Subscribe: &natsserver.SubjectPermission{Allow: subscribe},
	}
}
