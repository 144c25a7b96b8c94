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

// SecurityWarnings describes how strangers could reach the log on a connection. Plain text on loopback is no risk, as nobody is in between.
func SecurityWarnings(conn *nats.Conn) (warnings []string) {
	if !conn.AuthRequired() || isAnonymous(conn) {
		warnings = append(warnings, "the server asks for no credentials, so anyone who reaches it can read and delete the log")
	}
	host, _, _ := net.SplitHostPort(conn.ConnectedAddr())
	if _, noTLS := conn.TLSConnectionState(); noTLS != nil && !net.ParseIP(host).IsLoopback() {
		warnings = append(warnings, "the connection has no TLS, so transcripts and passwords cross the network as they are")
	}
	return warnings
}

// DurabilityWarnings describes the settings of a cluster that could lose messages of the log. System, unless nil, is a
// connection to the servers' system account, which is the only one that can see whether they sync.
func (l *Log) DurabilityWarnings(ctx context.Context, system *nats.Conn) (warnings []string, err error) {
	config := l.stream.CachedInfo().Config
	if _, noTLS := l.conn.TLSConnectionState(); noTLS != nil {
		warnings = append(warnings, "the servers have no TLS")
	}
	if config.Replicas < 3 {
		warnings = append(warnings, fmt.Sprintf("the log has %d of the 3 replicas that outlast the loss of a server", config.Replicas))
	}
	limitsSubjects := config.MaxMsgsPerSubject > 0 && config.MaxMsgsPerSubject < maxMessagesPerSubject
	limited := limitsSubjects || config.MaxAge > 0 || config.MaxBytes > 0 || config.MaxMsgs > 0
	durable := config.Storage == jetstream.FileStorage && config.PersistMode != jetstream.AsyncPersistMode
	if limited || !durable || config.Retention != jetstream.LimitsPolicy {
		warnings = append(warnings, "the stream "+StreamName+" has a limit, a retention or a kind of storage that drops messages")
	}
	if system == nil {
		return warnings, nil
	}
	unsynced, err := serversWithoutSync(ctx, system)
	for _, name := range unsynced {
		warnings = append(warnings, "the server "+name+" acknowledges before it syncs, so a power cut can lose messages; set sync_interval: always")
	}
	return warnings, err
}

// serversWithoutSync returns the names of the servers that acknowledge a message before they sync it. The number of
// servers is unknown, so it collects replies for one second.
func serversWithoutSync(ctx context.Context, system *nats.Conn) (names []string, err error) {
	replies, err := system.SubscribeSync(system.NewInbox())
	if err == nil {
		err = system.PublishRequest("$SYS.REQ.SERVER.PING.VARZ", replies.Subject, nil)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for answered := false; err == nil; answered = true {
		msg, timeout := replies.NextMsgWithContext(ctx)
		if timeout != nil && answered {
			return names, nil
		} else if timeout != nil {
			return nil, fmt.Errorf("no server told its settings; --system takes a user of the system account: %w", timeout)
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
		err = json.Unmarshal(msg.Data, &reply)
		if reply.Data.JetStream.Config != nil && !reply.Data.JetStream.Config.SyncAlways {
			names = append(names, cmp.Or(reply.Data.Name, "without a name"))
		}
	}
	return nil, err
}

// isAnonymous reports whether a connection sent no credentials. AuthRequired is not enough: a server that maps such
// clients to a default user first says that it needs no credentials, and a moment later that it does.
func isAnonymous(conn *nats.Conn) bool {
	o := &conn.Opts
	hasCertificate := o.TLSCertCB != nil || o.TLSConfig != nil && len(o.TLSConfig.Certificates) > 0
	hasUser := o.User != "" || o.Token != "" || o.Nkey != "" || o.UserJWT != nil || strings.Contains(conn.ConnectedUrl(), "@")
	return !hasCertificate && !hasUser
}
