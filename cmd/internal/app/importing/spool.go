package importing

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/producers/capture"
	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/streams"
)

// Spool returns the data folder's spool, where the output of the programs that ebo runs waits until it is in the log.
func Spool(target node.Target) (*capture.Spool, error) {
	dialer := target.Dialer(streams.Publisher)
	dialer.Dial = func(ctx context.Context) (*nats.Conn, error) {
		// Starting a node is never cancelled half way, even if the command ends first.
		return target.Connect(context.WithoutCancel(ctx), streams.Publisher)
	}
	origin, err := target.Folder.Origin()
	return &capture.Spool{Dir: target.Folder.Path(node.PendingDir), Origin: origin, Adapters: harness.All(), Dialer: dialer}, err
}
