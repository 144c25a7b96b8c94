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

// maxControl bounds the lines that are looked at. Replies and changes of status are
// short; the long lines are events, which are only recorded.
const maxControl = 64 << 10

// converse sends the prompt, and shuts the server down when its session is idle again.
// Output that ends early is no error here: the records and the exit status say why.
func converse(peer contracts.Peer, r *contracts.LaunchRequest) error {
	c := &client{in: peer.Stdin, out: bufio.NewReaderSize(peer.Stdout, maxControl), session: "session-" + rand.Text()}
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
	calls   int
	// The session has finished once it is idle after working. Its status can come before a reply.
	working, finished bool
}

type control struct {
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
	c.calls++
	request, err := json.Marshal(object{"jsonrpc": "2.0", "id": c.calls, "method": method, "params": params}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	// A stand-in need not read its input, so a write may block or fail while output goes on.
	go c.in.Write(append(request, '\n')) //nolint:errcheck // a process that has gone ends its output too
	for {
		m, err := c.read()
		switch {
		case err != nil:
			return err
		case m.Method != "" || m.ID != c.calls:
		case m.Error != nil:
			return fmt.Errorf("dsh refused %s: %s", method, contracts.Clip(m.Error.Message, 500))
		default:
			return nil
		}
	}
}

// read returns the next line, or the zero message for one that is long or not JSON.
func (c *client) read() (m control, err error) {
	line, more, err := c.out.ReadLine()
	if !more {
		m = jsonl.As[control](line)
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
