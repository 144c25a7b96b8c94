package guard

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/internal/journal"
	"github.com/ebo/ebo/streams"
)

const (
	// maxName bounds the names of agents, sessions, calls, tools and rules.
	maxName = 200
	// pollInterval is how often a waiting call reads the log for a person's answer.
	pollInterval = 100 * time.Millisecond
)

// Agent names the program whose session is recorded.
type Agent = guarded.Agent

// Action is what the log has of a call.
type Action = guarded.Action

// Recorder is a connection to the log. It is safe for concurrent use.
type Recorder struct{ log *streams.Log }

// Connect connects to a URL as 'ebo url --role publisher' prints it. The recorder reconnects if the node restarts.
func Connect(ctx context.Context, urls string, options ...nats.Option) (*Recorder, error) {
	if urls == "" {
		// NATS would try its own default port.
		return nil, errors.New("no URL was given; 'ebo url --role publisher' prints one")
	}
	conn, err := streams.Connect(urls, append([]nats.Option{nats.MaxReconnects(-1), nats.ReconnectWait(pollInterval)}, options...)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The error would repeat the password.
		return nil, errors.New("the URL cannot be read; 'ebo url --role publisher' prints one")
	} else if err != nil {
		return nil, fmt.Errorf("connect to ebo: %w", err)
	}
	log, err := streams.Open(ctx, conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Recorder{log}, nil
}

// Close ends the connection. Sessions that have not ended can be opened again.
func (r *Recorder) Close() { r.log.Conn().Close() }

// Options describe a session.
type Options struct {
	Agent Agent
	// Name is the agent's name for the session. If the log has a session of this agent with that name, it is resumed.
	Name    string
	Policy  Policy
	Runtime Runtime
	// Run, if set, is the id of the contract gate's run that the agent works on. It must be IMPLEMENTING.
	Run string
	// Waiting, if set, is called when a call starts to wait for a person. As the log has only a
	// hash of the arguments, this is the place to show what is asked.
	Waiting func(Call, Action)
}

// Open starts a session, or resumes it from the log. Its calls that started and have no result
// become ambiguous, and a process that still has the session open can record nothing more.
func (r *Recorder) Open(ctx context.Context, o Options) (_ *Session, err error) {
	if o.Policy == nil || o.Runtime == nil {
		return nil, errors.New("a session needs a Policy and a Runtime")
	}
	if err := errors.Join(validateName("the agent's ID", o.Agent.ID), validateName("the session's Name", o.Name)); err != nil {
		return nil, err
	}
	if o.Run, err = r.implementingRun(ctx, o.Run); err != nil {
		return nil, err
	}
	s := &Session{
		log: r.log, options: o, id: guarded.SessionID(o.Agent.ID, o.Name), owner: contracts.NewID(),
		actions: map[string]Action{}, busy: map[string]bool{},
	}
	opened, err := journal.Record(ctx, r.log, s.id, func(state guarded.Session) (*guarded.Entry, error) {
		if state.Opened == 0 {
			state.Name, state.Run = o.Name, o.Run
			state.Opened = contracts.TimeOf(time.Now())
		} else if state.Run != o.Run || state.Hooked {
			return nil, fmt.Errorf("the session %s belongs to another run, or to a hook; give this one another name", o.Name)
		}
		state.Agent, state.Owner = o.Agent, s.owner
		return state.Note(guarded.Opened)
	})
	if err != nil {
		return nil, err
	}
	for _, a := range opened.Session.Pending {
		if a.State != guarded.Started {
			continue
		}
		// A person may have abandoned the action meanwhile.
		if err := s.move(ctx, a.ID, guarded.Lost, nil); err != nil && !errors.Is(err, ErrOrder) {
			return nil, err
		}
	}
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// implementingRun returns the full id of a gate run, and fails unless the run is IMPLEMENTING.
func (r *Recorder) implementingRun(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	run, err := streams.One(ctx, r.log.Conn(), query.GateRun, id)
	if err != nil {
		return "", err
	}
	if run.State != verification.Implementing {
		return "", fmt.Errorf("run %s is %s, and an agent works on one that is %s", run.ID, run.State, verification.Implementing)
	}
	return run.ID, nil
}

func validateName(what, name string) error {
	if name == "" || len(name) > maxName {
		return fmt.Errorf("%s must have 1 to %d bytes", what, maxName)
	}
	return nil
}
