package streams

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

const backupKind = "ebo.backup"

// BackupHeader is the first line of a backup file. After it, each message is an [entry] on a
// line and then its payload. The last entry has only the SHA-256 of all bytes before it.
type BackupHeader struct {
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

// BackupResult is what a backup has saved.
type BackupResult struct {
	BackupHeader `json:",inline"`
	// Damage is that of the log. Incomplete is set if some of it could not be recovered, and so is not in the backup.
	Damage     []string `json:"damage,omitempty"`
	Incomplete bool     `json:"incomplete,omitzero"`
}

// WriteBackup writes the log as it stands now. What is appended meanwhile is left out. Of a damaged log it
// writes what is intact, and a record of the damage. Known is a loss that only the log's node can see, if any.
func (l *Log) WriteBackup(ctx context.Context, to io.Writer, origin, known string) (BackupResult, error) {
	state, err := l.State(ctx)
	if err != nil {
		return BackupResult{}, err
	}
	done := BackupResult{BackupHeader: BackupHeader{Kind: backupKind, Format: Format, Position: state.Position, Origin: origin}}
	w := backupWriter{to: to, digest: sha256.New()}
	if err := w.write(done.BackupHeader, nil); err != nil {
		return done, err
	}
	var losses []string
	err = l.walk(ctx, "backing up", state.Position, func(m *Message) error {
		// Whoever pushed must look again at what the restored log has.
		if len(losses) > 0 && m.isFactOf(factPush) {
			return nil
		}
		return w.writeMessage(m.again())
	}, func(from, to uint64) error {
		losses = append(losses, lost(from, to))
		return nil
	})
	if err != nil {
		return done, err
	}
	if found, ok := errors.AsType[DamageError](l.Damage()); ok {
		known = string(found)
	}
	if known != "" && !slices.Contains(losses, known) {
		losses = append(losses, known)
	}
	done.Damage, done.Incomplete = slices.Concat(l.faults, losses), len(losses) > 0
	if len(done.Damage) > 0 {
		if err := w.writeRepair(contracts.Repair{Time: contracts.TimeOf(time.Now()), Lost: done.Damage, Recovered: !done.Incomplete}); err != nil {
			return done, err
		}
	}
	return done, w.write(entry{SHA256: hex.EncodeToString(w.digest.Sum(nil))}, nil)
}

type backupWriter struct {
	to     io.Writer
	digest hash.Hash
}

func (w backupWriter) write(value any, payload []byte) error {
	line, err := Encode(value)
	if err == nil {
		_, err = io.MultiWriter(w.to, w.digest).Write(append(append(line, '\n'), payload...))
	}
	return err
}

func (w backupWriter) writeMessage(msg *nats.Msg) error {
	return w.write(entry{Subject: msg.Subject, Header: msg.Header, Length: len(msg.Data)}, msg.Data)
}

func (w backupWriter) writeRepair(repair contracts.Repair) error {
	data, err := Encode(bounded(repair))
	if err != nil {
		return err
	}
	msg := nats.NewMsg(contracts.FactSubject(factRepair, contracts.GlobalKey))
	msg.Data, err = Encode(contracts.Fact{ID: contracts.NewID(), Kind: factRepair.Name(), Key: contracts.GlobalKey, Time: repair.Time, Data: data})
	if err != nil {
		return err
	}
	// A restore chains it to the repairs before it.
	msg.Header.Set(headerSHA256, FactHash("", msg.Data))
	return w.writeMessage(msg)
}

var (
	errNoBackup  = errors.New("it is no backup of ebo's; 'ebo log backup' writes one")
	errBadBackup = errors.New("the backup is damaged or cut short")
)

// readBackup passes on each message, and fails at the end if any byte has changed.
func readBackup(from io.Reader, read func(*Message) error) (head BackupHeader, err error) {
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
		// A backup may not say when a fact was stored. Its writer's time is then the nearest to that.
		if envelope, ok := m.Envelope(); ok && m.Made() == 0 && envelope.Time > 0 {
			m.arrived = envelope.Time.UTC()
		}
		if err := read(m); err != nil {
			return head, err
		}
	}
}

// CheckBackup reads a whole backup, and returns its first line if it is intact.
func CheckBackup(from io.Reader) (BackupHeader, error) {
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
func (l *Log) Restore(ctx context.Context, from io.Reader, head BackupHeader) (CopyResult, error) {
	g := newMerger(l)
	g.bridges = func(contracts.Tail) bool { return true }
	if err := l.CheckEmpty(ctx); err != nil {
		return g.CopyResult, err
	}
	_, err := readBackup(from, func(m *Message) error {
		Report(ctx, Progress{Task: "restoring", Done: m.Position, Total: head.Position})
		return g.add(ctx, m)
	})
	return g.CopyResult, err
}
