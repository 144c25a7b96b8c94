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

// BackupHeader is the first line of a backup file. Each message follows as a [backupEntry] on one line, and then its
// payload. The last entry holds only the SHA-256 of all bytes before it.
type BackupHeader struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	// Position is the position of the last message in the backup.
	Position uint64 `json:"position"`
	// Origin is the data folder's origin. It is empty if the log was read from a server.
	Origin string `json:"origin,omitzero"`
}

type backupEntry struct {
	Subject string      `json:"subject,omitzero"`
	Header  nats.Header `json:"header,omitzero"`
	Length  int         `json:"length,omitzero"`
	SHA256  string      `json:"sha256,omitzero"`
}

// BackupResult describes a backup that has been written.
type BackupResult struct {
	BackupHeader `json:",inline"`
	// Damage lists the log's damage. Incomplete is set if some of it could not be recovered, so that the backup lacks messages.
	Damage     []string `json:"damage,omitempty"`
	Incomplete bool     `json:"incomplete,omitzero"`
}

// WriteBackup writes the log up to its current end. If the log is damaged, it writes the intact messages and a fact that
// records the damage. If it is not empty, knownLoss describes a loss that only the log's node can see.
func (l *Log) WriteBackup(ctx context.Context, to io.Writer, origin, knownLoss string) (BackupResult, error) {
	state, err := l.State(ctx)
	if err != nil {
		return BackupResult{}, err
	}
	result := BackupResult{BackupHeader: BackupHeader{Kind: backupKind, Format: Format, Position: state.Position, Origin: origin}}
	w := backupWriter{to: to, digest: sha256.New()}
	if err := w.write(result.BackupHeader, nil); err != nil {
		return result, err
	}
	var losses []string
	err = l.walk(ctx, "backing up", state.Position, func(m *Message) error {
		// After a loss, the checkpoints of pushes are dropped, so that the next push compares everything again.
		if len(losses) > 0 && m.isFactOf(factPush) {
			return nil
		}
		return w.writeMessage(m.forRepublish())
	}, func(from, to uint64) error {
		losses = append(losses, describeLoss(from, to))
		return nil
	})
	if err != nil {
		return result, err
	}
	if found, ok := errors.AsType[DamageError](l.Damage()); ok {
		knownLoss = string(found)
	}
	if knownLoss != "" && !slices.Contains(losses, knownLoss) {
		losses = append(losses, knownLoss)
	}
	result.Damage = slices.Concat(l.faults, losses)
	result.Incomplete = len(losses) > 0
	if len(result.Damage) > 0 {
		if err := w.writeRepair(contracts.Repair{Time: contracts.TimeOf(time.Now()), Lost: result.Damage, Recovered: !result.Incomplete}); err != nil {
			return result, err
		}
	}
	return result, w.write(backupEntry{SHA256: hex.EncodeToString(w.digest.Sum(nil))}, nil)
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
	return w.write(backupEntry{Subject: msg.Subject, Header: msg.Header, Length: len(msg.Data)}, msg.Data)
}

func (w backupWriter) writeRepair(repair contracts.Repair) error {
	data, err := Encode(truncateLosses(repair))
	if err != nil {
		return err
	}
	msg := nats.NewMsg(contracts.FactSubject(factRepair, contracts.GlobalKey))
	msg.Data, err = Encode(contracts.Fact{ID: contracts.NewID(), Kind: factRepair.Name(), Key: contracts.GlobalKey, Time: repair.Time, Data: data})
	if err != nil {
		return err
	}
	// A restore chains this fact to the earlier repairs.
	msg.Header.Set(headerSHA256, FactHash("", msg.Data))
	return w.writeMessage(msg)
}

var (
	errNotABackup = errors.New("it is no backup of ebo's; 'ebo log backup' writes one")
	errBadBackup  = errors.New("the backup is damaged or cut short")
)

// readBackup passes each message to read, and fails at the end if the backup's checksum does not match.
func readBackup(from io.Reader, read func(*Message) error) (header BackupHeader, err error) {
	const maxLine = 1 << 20
	r := bufio.NewReaderSize(from, maxLine)
	digest := sha256.New()
	line, _ := r.ReadSlice('\n')
	if json.Unmarshal(line, &header) != nil || header.Kind != backupKind {
		return header, errNotABackup
	}
	if err := checkFormat(header.Format); err != nil {
		return header, err
	}
	digest.Write(line)
	for position := uint64(1); ; position++ {
		var e backupEntry
		line, err = r.ReadSlice('\n')
		if err != nil || json.Unmarshal(line, &e, jsonOptions) != nil || e.Length < 0 || e.Length > MaxMessage {
			return header, errBadBackup
		}
		if e.Subject == "" {
			if e.SHA256 != hex.EncodeToString(digest.Sum(nil)) {
				return header, errBadBackup
			}
			return header, nil
		}
		digest.Write(line)
		m := &Message{Position: position, Subject: e.Subject, header: e.Header, payload: make([]byte, e.Length)}
		if _, err := io.ReadFull(io.TeeReader(r, digest), m.payload); err != nil {
			return header, errBadBackup
		}
		// A backup may lack the time at which a fact was stored. The time that its writer gave it is then the best estimate.
		if envelope, ok := m.Envelope(); ok && m.Made() == 0 && envelope.Time > 0 {
			m.arrived = envelope.Time.UTC()
		}
		if err := read(m); err != nil {
			return header, err
		}
	}
}

// CheckBackup reads a whole backup, and returns its header if it is intact.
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

// Restore appends a backup to an empty log. The caller must have checked it with [CheckBackup].
func (l *Log) Restore(ctx context.Context, from io.Reader, header BackupHeader) (CopyResult, error) {
	mg := newMerger(l)
	mg.continuesAfterGap = func(contracts.Tail) bool { return true }
	if err := l.CheckEmpty(ctx); err != nil {
		return mg.CopyResult, err
	}
	_, err := readBackup(from, func(m *Message) error {
		Report(ctx, Progress{Task: "restoring", Done: m.Position, Total: header.Position})
		return mg.add(ctx, m)
	})
	return mg.CopyResult, err
}
