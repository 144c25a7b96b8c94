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
	// Nobody closes these connections: they end with the node or with this process.
	opener := func(connect func(context.Context, streams.Role) (*nats.Conn, error)) func(context.Context) (*streams.Log, error) {
		return func(ctx context.Context) (*streams.Log, error) {
			conn, err := connect(ctx, streams.Publisher)
			if err != nil {
				return nil, err
			}
			log, err := streams.Open(ctx, conn)
			if err != nil {
				conn.Close()
				return nil, err
			}
			return log, nil
		}
	}
	origin, err := target.Folder.Origin()
	return &capture.Spool{
		Dir: target.Folder.Path(node.PendingDir), Origin: origin, Adapters: harness.All(), Await: opener(target.Await),
		Open: opener(func(ctx context.Context, role streams.Role) (*nats.Conn, error) {
			// Starting a node is never cancelled half way, even if the command ends first.
			return target.Connect(context.WithoutCancel(ctx), role)
		}),
	}, err
}
