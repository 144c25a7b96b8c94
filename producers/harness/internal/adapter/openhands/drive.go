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

// finalStateTimeout is how long to wait for the full state after a final status. The SDK's own client waits as long.
const finalStateTimeout = 30 * time.Second

// drive runs one conversation on the server, and records its events.
func (s *server) drive(ctx context.Context, peer contracts.Peer) error {
	aliveCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdoutErr := make(chan error, 1)
	go func() {
		stdoutErr <- recordStdout(peer)
		cancel()
	}()
	if s.awaitReady(aliveCtx) {
		return s.run(ctx, peer)
	}
	return <-stdoutErr
}

// recordStdout reads stdout to its end. A real server only logs there. A mock of the harness prints events instead of serving
// them, and everything from its first event on is recorded.
func recordStdout(peer contracts.Peer) error {
	lines := bufio.NewReaderSize(peer.Stdout, 64<<10)
	for atStart := true; ; {
		line, err := lines.ReadSlice('\n')
		if atStart && startsWithEvent(line) {
			if _, err = peer.Record.Write(line); err == nil {
				_, err = lines.WriteTo(peer.Record)
			}
			return err
		}
		atStart = err == nil
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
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
	eventsURL := "ws://" + s.address + "/sockets/events/" + id + "?resend_mode=all"
	socket, _, err := websocket.Dial(ctx, eventsURL, &websocket.DialOptions{HTTPClient: directClient}) //nolint:bodyclose // Dial closes the body
	if err != nil {
		return fmt.Errorf("agent-server: %w", err)
	}
	defer socket.CloseNow() //nolint:errcheck // the server is about to be ended
	socket.SetReadLimit(jsonl.MaxRecord)
	if err := wsjson.Write(ctx, socket, object{"type": "auth", "session_api_key": s.key}); err != nil {
		return fmt.Errorf("agent-server: %w", err)
	}
	// The first event is the full state. Once it has arrived, no later event can be missed.
	if _, err := nextEvent(ctx, socket, peer.Record); err != nil {
		return err
	}
	message := object{"role": "user", "content": []object{{"type": "text", "text": s.prompt}}, "run": true}
	if err := s.request(ctx, "/api/conversations/"+id+"/events", message, &struct{}{}); err != nil {
		return err
	}
	return recordUntilFinalState(ctx, socket, peer.Record)
}

// recordUntilFinalState records events up to the full state that the server sends after a run. A status change alone is
// not the end, because events may follow it, and a stop hook can undo it.
func recordUntilFinalState(ctx context.Context, socket *websocket.Conn, record io.Writer) error {
	waitCtx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	timer := time.AfterFunc(finalStateTimeout, stopWaiting)
	timer.Stop()
	defer timer.Stop()
	for final := false; ; {
		e, err := nextEvent(waitCtx, socket, record)
		switch {
		case err != nil && final && ctx.Err() == nil && errors.Is(err, errSocket):
			return nil
		case err != nil:
			return err
		case e.Key == "full_state" && isFinal(jsonl.As[state](e.Value).Execution):
			return nil
		case e.Key == "execution_status":
			timer.Stop()
			final = isFinal(e.Value.String())
			if final {
				timer.Reset(finalStateTimeout)
			}
		}
	}
}

// isFinal reports whether a status ends the run. That includes a run that is paused or waits for a confirmation,
// because nobody will resume it.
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
