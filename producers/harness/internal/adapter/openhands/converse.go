package openhands

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// lastWord is how long the SDK's own client waits for the whole state after a final status.
const lastWord = 30 * time.Second

// converse runs one conversation on the server, and records its events.
func (s *server) converse(ctx context.Context, peer contracts.Peer) error {
	alive, ended := context.WithCancel(ctx)
	defer ended()
	replayed := make(chan error, 1)
	go func() {
		replayed <- replay(peer)
		ended()
	}()
	if s.awaitReady(alive) {
		return s.run(ctx, peer)
	}
	return <-replayed
}

// replay reads stdout to its end. A server only logs there. A stand-in prints events
// instead of serving them, and all from its first event on is the record.
func replay(peer contracts.Peer) error {
	lines := bufio.NewReaderSize(peer.Stdout, 64<<10)
	for atStart := true; ; {
		line, err := lines.ReadSlice('\n')
		if atStart && startsWithEvent(line) {
			if _, err = peer.Record.Write(line); err == nil {
				_, err = lines.WriteTo(peer.Record)
			}
			return err
		}
		if atStart = err == nil; err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return errors.New("agent-server ended before it was ready")
		}
	}
}

func startsWithEvent(line []byte) bool {
	for record := range jsonl.Sniff(line) {
		return adapter{}.Recognise("", record)
	}
	return false
}

func (s *server) run(ctx context.Context, peer contracts.Peer) error {
	var info struct {
		Version string `json:"version"`
	}
	if s.request(ctx, "/server_info", nil, &info) == nil {
		peer.Version(info.Version)
	}
	var conversation struct {
		ID string `json:"id"`
	}
	if err := s.request(ctx, "/api/conversations", s.conversation, &conversation); err != nil {
		return err
	}
	id := url.PathEscape(conversation.ID)
	socket, _, err := websocket.Dial(ctx, "ws://"+s.address+"/sockets/events/"+id+"?resend_mode=all", &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // Dial does
	if err != nil {
		return fmt.Errorf("agent-server: %w", err)
	}
	defer socket.CloseNow() //nolint:errcheck // the server is about to be ended
	socket.SetReadLimit(jsonl.MaxRecord)
	if err := wsjson.Write(ctx, socket, object{"type": "auth", "session_api_key": s.key}); err != nil {
		return fmt.Errorf("agent-server: %w", err)
	}
	// The first event is the whole state, and shows that no later one can be missed.
	if _, err := nextEvent(ctx, socket, peer.Record); err != nil {
		return err
	}
	message := object{"role": "user", "content": []object{{"type": "text", "text": s.prompt}}, "run": true}
	if err := s.request(ctx, "/api/conversations/"+id+"/events", message, &struct{}{}); err != nil {
		return err
	}
	return follow(ctx, socket, peer.Record)
}

// follow records events until the whole state that the server sends after a run. A change of
// status alone is not the end: events may follow it, and a stop hook can take it back.
func follow(ctx context.Context, socket *websocket.Conn, record io.Writer) error {
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	timer := time.AfterFunc(lastWord, giveUp)
	timer.Stop()
	defer timer.Stop()
	for final := false; ; {
		e, err := nextEvent(waiting, socket, record)
		switch {
		case err != nil && final && ctx.Err() == nil && errors.Is(err, errSocket):
			return nil
		case err != nil:
			return err
		case e.Key == "full_state" && isFinal(jsonl.As[state](e.Value).Execution):
			return nil
		case e.Key == "execution_status":
			timer.Stop()
			if final = isFinal(e.Value.String()); final {
				timer.Reset(lastWord)
			}
		}
	}
}

// isFinal also holds for a run that is paused or awaits a confirmation, as nobody will come.
func isFinal(status string) bool { return status != "" && status != "idle" && status != "running" }

var errSocket = errors.New("agent-server's stream of events broke off")

func nextEvent(ctx context.Context, socket *websocket.Conn, record io.Writer) (event, error) {
	_, data, err := socket.Read(ctx)
	if err != nil {
		return event{}, fmt.Errorf("%w: %w", errSocket, err)
	}
	_, err = record.Write(append(data, '\n'))
	return jsonl.As[event](data), err
}
