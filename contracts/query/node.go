package query

import (
	"slices"
	"time"

	"github.com/ebo/ebo/contracts"
)

// The queries about the node itself. Only an operator may publish on the last three.
const (
	// Status gives the node's status, without waiting for any view.
	Status Query[struct{}, NodeStatus] = contracts.QuerySubjects + "status"
	// Verify checks the whole log.
	Verify Query[struct{}, LogVerification] = contracts.QuerySubjects + "verify"
	// Replay rebuilds views. In a cluster it does so on each worker in turn.
	Replay Query[ReplayRequest, Replayed] = contracts.AdminSubjects + "replay"
	// Settle finishes any erasure, and returns once the views, those of every worker, and a node's parity reflect the log.
	Settle Query[struct{}, struct{}] = contracts.AdminSubjects + "settle"
	// Stop ends the node.
	Stop Query[StopRequest, struct{}] = contracts.AdminSubjects + "stop"
)

// NodeStatus is the state of a node, or of a cluster and the worker that answered.
type NodeStatus struct {
	// PID is that of the node. A cluster has none.
	PID     int      `json:"pid,omitzero"`
	Version string   `json:"version"`
	Data    string   `json:"data"`
	Log     LogState `json:"log"`
	Damage  string   `json:"damage,omitzero"`
	// Erasing is set while an erasure is pending: the log or a view may still hold what it names.
	Erasing    bool              `json:"erasing,omitzero"`
	Projectors []ProjectorStatus `json:"projectors"`
	Workers    []ClusterWorker   `json:"workers,omitempty"`
}

// ClusterWorker is the state of one of a cluster's workers.
type ClusterWorker struct {
	ID      string `json:"id"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Version string `json:"version"`
	// Current is set if its views are a few seconds behind at most, and Announcing if it has the lease.
	Current    bool              `json:"current"`
	Announcing bool              `json:"announcing"`
	Projectors []ProjectorStatus `json:"projectors"`
}

// ReplayRequest names the views to rebuild, or none for all.
type ReplayRequest struct {
	Views []string `json:"views,omitempty"`
	// Check only compares the rebuilt views with the live ones.
	Check bool `json:"check,omitzero"`
}

// StopRequest asks a node to stop.
type StopRequest struct {
	// Now is set if it need not wait for the commands that use it.
	Now bool `json:"now,omitzero"`
}

// ProjectorStatus is the state of one projector.
type ProjectorStatus struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Position uint64 `json:"position"`
	// Lag counts the log's messages that the projector has yet to read.
	Lag   uint64 `json:"lag"`
	Error string `json:"error,omitzero"`
	// Replay is how far the new view has come, while a replay builds one beside the live view.
	Replay *ReplayProgress `json:"replay,omitzero"`
}

// ReplayProgress is how many of the log's positions a replay has read.
type ReplayProgress struct {
	Position uint64 `json:"position"`
	End      uint64 `json:"end"`
}

// Percent rounds down, so that 100 means done.
func (r *ReplayProgress) Percent() uint64 { return 100 * min(r.Position, r.End) / max(r.End, 1) }

// Replaying reports whether a replay is under way, on the node or on any of a cluster's workers.
func (s NodeStatus) Replaying() bool {
	return anyReplay(s.Projectors) || slices.ContainsFunc(s.Workers, ClusterWorker.Replaying)
}

// Replaying reports whether a replay is under way on the worker.
func (w ClusterWorker) Replaying() bool { return anyReplay(w.Projectors) }

func anyReplay(all []ProjectorStatus) bool {
	return slices.ContainsFunc(all, func(p ProjectorStatus) bool { return p.Replay != nil })
}

// Replayed is what became of one view in a replay.
type Replayed struct {
	View     string `json:"view"`
	Position uint64 `json:"position"`
	// Differences counts, in a check, the keys at which the live view is not as rebuilt.
	Differences int    `json:"differences"`
	FirstKey    string `json:"firstKey,omitzero"`
	// Worker is the id of the cluster worker whose view it is. A node leaves it empty.
	Worker string `json:"worker,omitzero"`
}

// LogVerification is what a check of the whole log found.
type LogVerification struct {
	Messages uint64 `json:"messages"`
	Bytes    int64  `json:"bytes"` // decompressed
	Sources  int    `json:"sources"`
	Facts    int    `json:"facts"`
	// Unchained counts the foreign messages, which have no hash to check.
	Unchained int      `json:"unchained"`
	Damage    []string `json:"damage"`
	// Recoverable is set if the log is damaged, and a repair would lose nothing.
	Recoverable bool `json:"recoverable,omitzero"`
	// Erasures and Repairs are what the log has lost before, and on record.
	Erasures []contracts.Erasure `json:"erasures"`
	Repairs  []contracts.Repair  `json:"repairs"`
	// PendingErasure counts the messages that an erasure names, and that are still on disk.
	PendingErasure int `json:"pendingErasure,omitzero"`
}

// LogState is the extent of the log.
type LogState struct {
	Format int `json:"format"`
	// Position is that of the last message.
	Position uint64 `json:"position"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	// LastArrival is when the last message was stored.
	LastArrival time.Time `json:"-"`
}
