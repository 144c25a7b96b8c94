package streams

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/prices"
)

const backupKind = "ebo.backup"

// Backup is the first line of a backup file. After it, each message is an [entry] on a
// line and then its payload. The last entry has only the SHA-256 of all bytes before it.
type Backup struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	// Position is that of the last message that the backup has.
	Position uint64 `json:"position"`
	// Origin is that of the data folder, if the log was one's own.
	Origin string `json:"origin,omitzero"`
}

type entry struct {
	Subject string      `json:"subject,omitzero"`
	Header  nats.Header `json:"header,omitzero"`
	Length  int         `json:"length,omitzero"`
	SHA256  string      `json:"sha256,omitzero"`
}

// WriteBackup writes the log as it stands now. What is appended meanwhile is left out.
func (l *Log) WriteBackup(ctx context.Context, to io.Writer, origin string) (Backup, error) {
	state, err := l.State(ctx)
	if err != nil {
		return Backup{}, err
	}
	head, digest := Backup{Kind: backupKind, Format: Format, Position: state.Position, Origin: origin}, sha256.New()
	write := func(value any, payload []byte) error {
		line, err := Encode(value)
		if err == nil {
			_, err = io.MultiWriter(to, digest).Write(append(append(line, '\n'), payload...))
		}
		return err
	}
	if err := write(head, nil); err != nil {
		return head, err
	}
	if err := l.walk(ctx, "backing up", state.Position, func(m *Message) error {
		return write(entry{Subject: m.Subject, Header: m.again().Header, Length: len(m.payload)}, m.payload)
	}, refuseLoss); err != nil {
		return head, err
	}
	return head, write(entry{SHA256: hex.EncodeToString(digest.Sum(nil))}, nil)
}

var (
	errNoBackup  = errors.New("it is no backup of ebo's; 'ebo log backup' writes one")
	errBadBackup = errors.New("the backup is damaged or cut short")
)

// readBackup passes on each message, and fails at the end if any byte has changed.
func readBackup(from io.Reader, read func(*Message) error) (head Backup, err error) {
	const maxLine = 1 << 20
	r, digest := bufio.NewReaderSize(from, maxLine), sha256.New()
	line, _ := r.ReadSlice('\n')
	if json.Unmarshal(line, &head) != nil || head.Kind != backupKind {
		return head, errNoBackup
	}
	if err := checkFormat(head.Format); err != nil {
		return head, err
	}
	digest.Write(line)
	for position := uint64(1); ; position++ {
		var e entry
		if line, err = r.ReadSlice('\n'); err != nil || json.Unmarshal(line, &e, wire) != nil || e.Length < 0 || e.Length > MaxMessage {
			return head, errBadBackup
		}
		if e.Subject == "" {
			if e.SHA256 != hex.EncodeToString(digest.Sum(nil)) {
				return head, errBadBackup
			}
			return head, nil
		}
		digest.Write(line)
		m := &Message{Position: position, Subject: e.Subject, header: e.Header, payload: make([]byte, e.Length)}
		if _, err := io.ReadFull(io.TeeReader(r, digest), m.payload); err != nil {
			return head, errBadBackup
		}
		if err := read(m); err != nil {
			return head, err
		}
	}
}

// CheckBackup reads a whole backup, and returns its first line if it is intact.
func CheckBackup(from io.Reader) (Backup, error) {
	return readBackup(from, func(*Message) error { return nil })
}

// CheckEmpty fails if the log has more than the price table that a node adds when it starts.
func (l *Log) CheckEmpty(ctx context.Context) error {
	for m, err := range l.On(ctx, ">") {
		if err != nil {
			return err
		}
		if !m.isFactOf(prices.FactTable) {
			return errors.New("the log is not empty; restore into a new data folder with --data, and 'ebo log push' that if you want both")
		}
	}
	return nil
}

// Restore appends a backup that has been checked to an empty log.
func (l *Log) Restore(ctx context.Context, from io.Reader, head Backup) (Copied, error) {
	g := newMerger(l)
	if err := l.CheckEmpty(ctx); err != nil {
		return g.Copied, err
	}
	_, err := readBackup(from, func(m *Message) error {
		Report(ctx, Progress{Task: "restoring", Done: m.Position, Total: head.Position})
		return g.add(ctx, m)
	})
	return g.Copied, err
}
