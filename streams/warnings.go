package streams

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// SecurityWarnings says what lets strangers in on a connection. Without TLS, only those on the way could listen.
func SecurityWarnings(conn *nats.Conn) (warnings []string) {
	if !conn.AuthRequired() || isAnonymous(conn) {
		warnings = append(warnings, "the server asks for no credentials, so anyone who reaches it can read and delete the log")
	}
	host, _, _ := net.SplitHostPort(conn.ConnectedAddr())
	if _, plain := conn.TLSConnectionState(); plain != nil && !net.ParseIP(host).IsLoopback() {
		warnings = append(warnings, "the connection has no TLS, so transcripts and passwords cross the network as they are")
	}
	return warnings
}

// DurabilityWarnings says what could cost the log of a cluster its messages. System, unless nil,
// is a connection to the servers' system account, which alone tells whether they sync.
func (l *Log) DurabilityWarnings(ctx context.Context, system *nats.Conn) (warnings []string, err error) {
	config := l.stream.CachedInfo().Config
	if _, plain := l.conn.TLSConnectionState(); plain != nil {
		warnings = append(warnings, "the servers have no TLS")
	}
	if config.Replicas < 3 {
		warnings = append(warnings, fmt.Sprintf("the log has %d of the 3 replicas that outlast the loss of a server", config.Replicas))
	}
	if config.MaxAge > 0 || config.MaxBytes > 0 || config.MaxMsgs > 0 || config.MaxMsgsPerSubject > 0 && config.MaxMsgsPerSubject < unreachable ||
		config.Storage != jetstream.FileStorage || config.Retention != jetstream.LimitsPolicy || config.PersistMode == jetstream.AsyncPersistMode {
		warnings = append(warnings, "the stream "+StreamName+" has a limit, a retention or a kind of storage that drops messages")
	}
	if system == nil {
		return warnings, nil
	}
	lax, err := laxServers(ctx, system)
	for _, name := range lax {
		warnings = append(warnings, "the server "+name+" acknowledges before it syncs, so a power cut can lose messages; set sync_interval: always")
	}
	return warnings, err
}

// laxServers asks every server for its settings. Nothing says how many there are, so it listens for a while.
func laxServers(ctx context.Context, system *nats.Conn) (names []string, err error) {
	replies, err := system.SubscribeSync(system.NewInbox())
	if err == nil {
		err = system.PublishRequest("$SYS.REQ.SERVER.PING.VARZ", replies.Subject, nil)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for answered := false; err == nil; answered = true {
		msg, silence := replies.NextMsgWithContext(ctx)
		if silence != nil && answered {
			return names, nil
		} else if silence != nil {
			return nil, fmt.Errorf("no server told its settings; --system takes a user of the system account: %w", silence)
		}
		var reply struct {
			Data struct {
				Name      string `json:"server_name"`
				JetStream struct {
					Config *struct {
						SyncAlways bool `json:"sync_always"`
					} `json:"config"`
				} `json:"jetstream"`
			} `json:"data"`
		}
		if err = json.Unmarshal(msg.Data, &reply); reply.Data.JetStream.Config != nil && !reply.Data.JetStream.Config.SyncAlways {
			names = append(names, cmp.Or(reply.Data.Name, "without a name"))
		}
	}
	return nil, err
}

// isAnonymous reports whether a connection showed no credentials. A server that gives such clients a default
// user says at first that it needs none, and a moment later that it does.
func isAnonymous(conn *nats.Conn) bool {
	o := &conn.Opts
	certified := o.TLSCertCB != nil || o.TLSConfig != nil && len(o.TLSConfig.Certificates) > 0
	return !certified && o.User == "" && o.Token == "" && o.Nkey == "" && o.UserJWT == nil && !strings.Contains(conn.ConnectedUrl(), "@")
}
