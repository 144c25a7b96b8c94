// Package client publishes a harness's native records to ebo, and subscribes to the
// events and assertions that ebo derives.
//
//	c, err := client.Connect(url) // from 'ebo url --role publisher'
//	defer c.Close()
//	source, err := c.Source("codex", "ci", "job-1234")
//	err = source.Add(ctx, record) // for each record
//	err = source.Flush(ctx)       // now all are on disk
//
// The folder examples holds two whole programs.
package client

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Client is a connection to a node or a cluster. It is safe for concurrent use.
type Client struct {
	conn *nats.Conn
	js   jetstream.JetStream
}

// Connect connects to a URL as 'ebo url' prints it, or to one of several that are separated by commas. The client
// reconnects when the server restarts.
func Connect(urls string, options ...nats.Option) (*Client, error) {
	if urls == "" {
		// NATS would try its own default port.
		return nil, errors.New("no URL was given; 'ebo url' prints one")
	}
	conn, err := nats.Connect(urls, append([]nats.Option{
		nats.Name("ebo client"), nats.MaxReconnects(-1), nats.ReconnectWait(retryInterval),
		// Errors reach the caller of what failed; the default handler would print them too.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, options...)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The error would repeat the password.
		return nil, errors.New("the URL cannot be read; 'ebo url' prints one")
	} else if err != nil {
		return nil, fmt.Errorf("connect to ebo: %w", err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Client{conn: conn, js: js}, nil
}

// retryInterval is the pause between two tries while the server is unavailable.
const retryInterval = 200 * time.Millisecond

// Close ends the connection and its subscriptions. Records that no [Source.Flush]
// has confirmed may be lost.
func (c *Client) Close() { c.conn.Close() }
