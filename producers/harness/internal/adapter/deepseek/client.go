package deepseek

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// maxControlLength is the length of the longest line that is parsed. Replies and status changes are short. The long lines are
// events, which are only recorded.
const maxControlLength = 64 << 10

// runSession sends the prompt, and shuts the server down when its session is idle again. It is not an error here if the
// output ends early, because the records and the exit status say why.
func runSession(peer contracts.Peer, r *contracts.LaunchRequest) error {
	c := &client{in: peer.Stdin, out: bufio.NewReaderSize(peer.Stdout, maxControlLength), session: "session-" + rand.Text()}
	err := c.call("initialize", object{"cwd": r.Workspace, "provider": "deepseek-official", "model": cmp.Or(r.Model, defaultModel)})
	if err == nil {
		err = c.call("session/prompt", object{"sessionId": c.session, "contentBlocks": []object{{"type": "text", "text": r.Prompt}}})
	}
	for err == nil && !c.finished {
		_, err = c.read()
	}
	if err == nil {
		err = c.call("shutdown", object{})
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type client struct {
	in      io.Writer
	out     *bufio.Reader
	session string
	lastID  int
	// The session has finished once it is idle after working. A status change can arrive before the reply to a request.
	working, finished bool
}

type controlMessage struct {
	ID     int    `json:"id"`
	Method string `json:"method"`
	Params struct {
		Session string `json:"sessionId"`
		Status  string `json:"status"`
	} `json:"params"`
	Error *struct {
		Message string `json:"message"`
	} `json:"error"`
}

func (c *client) call(method string, params object) error {
	c.lastID++
	request, err := json.Marshal(object{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": params}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	// A mock of the harness may not read its input, so a write may block or fail while the output continues.
	go c.in.Write(append(request, '\n')) //nolint:errcheck // if the process has exited, reading its output fails too
	for {
		m, err := c.read()
		switch {
		case err != nil:
			return err
		case m.Method != "" || m.ID != c.lastID:
		case m.Error != nil:
			return fmt.Errorf("dsh refused %s: %s", method, contracts.Clip(m.Error.Message, 500))
		default:
			return nil
		}
	}
}

// read returns the next line as a message. The message is zero if the line is too long or is not JSON.
func (c *client) read() (m controlMessage, err error) {
	line, more, err := c.out.ReadLine()
	if !more {
		m = jsonl.As[controlMessage](line)
	}
	for more && err == nil {
		_, more, err = c.out.ReadLine()
	}
	if m.Method == "session.status" && m.Params.Session == c.session {
		c.finished = c.working && m.Params.Status == "idle"
		c.working = c.working || m.Params.Status == "running"
	}
	return m, err
}
