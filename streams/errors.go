package streams

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var (
	// ErrDamaged says that the log no longer holds what was stored in it.
	ErrDamaged = errors.New("the log is damaged")
	// ErrConflict says that another writer appended to the subject first.
	ErrConflict = errors.New("another writer was first")
	// ErrUnavailable says that the connection to the server was lost, or that the server has stopped answering.
	ErrUnavailable = errors.New("the node went away")
	// ErrNoResponders says that the server is running, but no service handles the query. It matches [ErrUnavailable].
	ErrNoResponders = fmt.Errorf("%w, or is of a version that lacks this query; see 'ebo status'", ErrUnavailable)
	// ErrNoLog says that the server has no log.
	ErrNoLog = errors.New("the server has no log yet; 'ebo cluster init' creates it")
	// ErrDiskFull says that the log cannot be written.
	ErrDiskFull = errors.New("the disk is full or failing. Free some space and run the command again; what was acknowledged is kept")
)

// Damage returns the first damage that was found through this handle, or nil.
func (l *Log) Damage() error {
	if err := l.damage.Load(); err != nil {
		return *err
	}
	return nil
}

// MarkDamaged records damage, unless some is recorded already, and returns it as an error.
func (l *Log) MarkDamaged(description string) error {
	var err error = DamageError(description)
	l.damage.CompareAndSwap(nil, &err)
	return err
}

// DamageError describes what the log has lost. It matches [ErrDamaged].
type DamageError string

// Is reports whether target is [ErrDamaged].
func (d DamageError) Is(target error) bool { return target == ErrDamaged }

func (d DamageError) Error() string {
	return fmt.Sprintf("%v: %s. 'ebo verify' lists the damage, and 'ebo log repair' keeps all that can be recovered", ErrDamaged, string(d))
}

func describeLoss(from, to uint64) string {
	if from == to {
		return fmt.Sprintf("the message at position %d is lost", from)
	}
	return fmt.Sprintf("the messages at positions %d to %d are lost", from, to)
}

// explainError translates an error of NATS into one of this package's, or into advice for the user.
func explainError(conn *nats.Conn, err error) error {
	if err == nil {
		return nil
	}
	var code jetstream.ErrorCode
	api, fromAPI := errors.AsType[*jetstream.APIError](err)
	if fromAPI {
		code = api.ErrorCode
	}
	switch {
	case code == jetstream.JSErrCodeStreamWrongLastSequence || code == errCodeWrongLastSequenceInFlight:
		return ErrConflict
	case strings.Contains(err.Error(), "no space left") || code == errCodeStoreFailed || code == errCodeNoResources:
		return fmt.Errorf("%w (%w)", ErrDiskFull, err)
	case !fromAPI && permissionDenied(conn):
		return errors.New("this role may not do that: adding to the log takes a publisher, and replaying, erasing or running it an operator. " +
			"A node prints their URLs with 'ebo url --role'")
	case code == jetstream.JSErrCodeJetStreamNotEnabledForAccount:
		return errors.New("this user's account has no JetStream, and so no log; name an operator, publisher or analyst")
	case socketFailed(err) || !fromAPI && !conn.IsConnected():
		return fmt.Errorf("%w; run the command again, and see node.log in the data folder if it goes on", ErrUnavailable)
	}
	return err
}

// socketFailed reports whether the error is one of writing to the server. nats.go writes a large message at once, and then
// returns the socket's own error, while it still takes the connection to be alive.
func socketFailed(err error) bool {
	_, ok := errors.AsType[*net.OpError](err)
	return ok
}

// Codes of the server's errors.json that nats.go has no name for.
const (
	errCodeUnavailable               jetstream.ErrorCode = 10008
	errCodeOffline                   jetstream.ErrorCode = 10118
	errCodeDuplicateInFlight         jetstream.ErrorCode = 10158
	errCodeNoResources               jetstream.ErrorCode = 10023
	errCodeStoreFailed               jetstream.ErrorCode = 10077
	errCodeWrongLastSequenceInFlight jetstream.ErrorCode = 10164
)
