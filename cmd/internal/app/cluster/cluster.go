// Package cluster is 'ebo cluster init': it creates the log on NATS servers that ebo does not run, and warns of unsafe settings.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Setup is the servers' configuration, and the state of the log once it has been created.
type Setup struct {
	Config string `json:"config"`
	// Log is null until [Setup.CreateLog] has been called.
	Log      *query.LogState `json:"log"`
	Warnings []string        `json:"warnings"`
}

// CreateLog creates the log through an operator's connection, unless it exists. If the system target
// names a server, that connection is used to ask whether the servers sync before they acknowledge.
func (c *Setup) CreateLog(ctx context.Context, conn *nats.Conn, replicas int, system node.Target) (err error) {
	if replicas == 0 && conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	log, err := streams.Create(ctx, conn, replicas)
	if err != nil {
		return err
	}
	var systemConn *nats.Conn
	if system.Server != "" {
		if systemConn, err = system.Connect(ctx, streams.Analyst); err != nil {
			return fmt.Errorf("--system: %w", err)
		}
		defer systemConn.Close()
	}
	state, stateErr := log.State(ctx)
	c.Log = &state
	c.Warnings, err = log.DurabilityWarnings(ctx, systemConn)
	if systemConn == nil {
		c.Warnings = append(c.Warnings, "it is unknown whether the servers sync before they acknowledge; --system URL asks them")
	}
	c.Warnings = append(c.Warnings, emptyPasswordWarnings(ctx, conn, system.Access)...)
	return errors.Join(err, stateErr)
}

// emptyPasswordWarnings warns of each user that can connect with an empty password.
// The configuration takes passwords from variables, and NATS accepts a variable that is empty.
func emptyPasswordWarnings(ctx context.Context, conn *nats.Conn, access node.Access) (warnings []string) {
	server, err := url.Parse(conn.ConnectedUrl())
	if err != nil || !conn.AuthRequired() {
		return nil
	}
	for _, user := range append(streams.Roles(), "system") {
		server.User = url.UserPassword(string(user), "")
		target := node.Target{Server: server.String(), Access: access}
		if probe, err := target.Connect(ctx, user); err == nil {
			probe.Close()
			warnings = append(warnings, "the user "+string(user)+" has an empty password, so anyone who reaches the server is let in")
		}
	}
	return warnings
}
