package contracts

import "github.com/ebo/ebo/contracts/parse/secrets"

// Event is a native record, or a part of one, in the uniform vocabulary. Text
// fields are bounded and have credentials masked; Cite leads to the exact bytes.
//
// A normalizer sets Kind, the fields that the kind names, and whichever of
// Time, Agent, NativeID, NativeParent, Key, Revision and Inherited it knows. It
// passes text whole. The pipeline fills in the rest.
type Event struct {
	ID      string   `json:"id"`
	Attempt string   `json:"attempt"`
	Harness string   `json:"harness"`
	Family  Family   `json:"family"`
	Phase   Phase    `json:"phase"`
	Kind    Kind     `json:"kind"`
	Time    Time     `json:"time"`
	Cite    Citation `json:"cite"`
	// Order and Turn count from 1 within the attempt.
	Order int `json:"order"`
	Turn  int `json:"turn"`
	// Agent is the subagent that acted, and empty for the main agent.
	Agent        string `json:"agent,omitzero"`
	NativeID     string `json:"nativeId,omitzero"`
	NativeParent string `json:"nativeParent,omitzero"`
	// Parent is the id of the call event that a result or an effect belongs to.
	Parent string `json:"parent,omitzero"`

	Name      string `json:"name,omitzero"`
	Text      string `json:"text,omitzero"`
	Truncated bool   `json:"truncated,omitzero"`
	// Secrets names the kinds of credential whose values the event's text held.
	Secrets []string `json:"secrets,omitzero"`

	Model      string   `json:"model,omitzero"`
	Usage      Usage    `json:"usage,omitzero"`
	Cumulative bool     `json:"cumulative,omitzero"`
	Value      *float64 `json:"value,omitzero"`
	// Cost is the estimate for the tokens of a response or usage event, and AttemptCost that for all of its attempt's up to and
	// including it, each request once. They and the attempt's Project are filled in for a listing or a feed, and never stored.
	Cost        *Observation `json:"estimatedCostUsd,omitzero"`
	AttemptCost *Observation `json:"attemptCostUsd,omitzero"`
	Project     string       `json:"project,omitzero"`
	// SideRequest says that the harness asked a model for this, as for a summary, and recorded no response.
	SideRequest bool `json:"sideRequest,omitzero"`

	// Call is the harness's id for a tool call. A result belongs to the latest
	// call with its id, so ids may recur.
	Call    string   `json:"call,omitzero"`
	Tool    string   `json:"tool,omitzero"`
	Action  Action   `json:"action,omitzero"`
	Server  string   `json:"server,omitzero"` // of an MCP tool
	Command string   `json:"command,omitzero"`
	Path    string   `json:"path,omitzero"`
	Changes []Change `json:"changes,omitzero"`
	Status  Status   `json:"status,omitzero"`
	Exit    Count    `json:"exit,omitzero"`
	// Screenshot is the end of the path of the attempt's source that shows the screen after the event.
	Screenshot string `json:"screenshot,omitzero"`
	// Reason is what a person said when refusing a call, or why an agent asks for permission.
	Reason string `json:"reason,omitzero"`
	// Asks marks a call whose result is a person's answer, such as a question or a plan to approve.
	Asks bool `json:"asks,omitzero"`
	// DeniedBy says who refused a call. It is empty where the source does not say.
	DeniedBy Denier `json:"deniedBy,omitzero"`
	// Heuristic marks an event that was inferred from a shell command.
	Heuristic bool `json:"heuristic,omitzero"`

	Child string `json:"child,omitzero"` // the Agent of a subagent's own events
	State State  `json:"state,omitzero"`
	Cause Cause  `json:"cause,omitzero"`

	// Key is the native identity of what the event describes. Of a session's
	// events with one kind and key, one counts: the highest Revision, then the
	// main agent's, then the first. Leave it empty where there is no identity.
	Key      string `json:"-"`
	Revision int64  `json:"-"`
	// Inherited marks history that a fork declares as copied. It never counts.
	Inherited bool `json:"-"`
	// Input is a call's arguments as JSON or text. Only their Signature is kept,
	// which is equal for calls that ask for the same thing.
	Input     []byte `json:"-"`
	Signature uint64 `json:"-"`
	Origin    Origin `json:"-"`
	// Exposures are those of the masked values that look real.
	Exposures []secrets.Exposure `json:"-"`
	// Reports holds the lines of a call's output that report a commit or a pull request, if the output was too long for Text.
	Reports string `json:"-"`
	// Position is the log position of the message that completed the record.
	Position uint64 `json:"-"`
}

// Citation is a range of a source's bytes, after any decompression.
type Citation struct {
	Source     string `json:"source"`
	Generation int    `json:"generation"`
	Offset     int64  `json:"offset"`
	Length     int64  `json:"length"`
}

// Usage counts tokens in four disjoint buckets.
type Usage struct {
	Input      Count `json:"input"` // uncached
	CacheRead  Count `json:"cacheRead"`
	CacheWrite Count `json:"cacheWrite"`
	Output     Count `json:"output"` // reasoning included
	// CacheWriteHour is the part of CacheWrite that is kept for an hour.
	CacheWriteHour int64 `json:"cacheWriteHour,omitzero"`
	// Tier is a way of serving that has prices of its own, such as fast or batch.
	Tier string `json:"tier,omitzero"`
	// TierUncertain says that the tier was configured, and may not have been sent with the request.
	TierUncertain bool `json:"tierUncertain,omitzero"`
	// Region is where the request had to be served, such as us. It is empty if anywhere would do.
	Region string `json:"region,omitzero"`
	// WebSearches counts the searches that the provider ran, which have a fee of their own.
	WebSearches int64 `json:"webSearches,omitzero"`
	// NotFinal says that Output was counted before the response ended, and so is a lower bound.
	NotFinal bool `json:"notFinal,omitzero"`
}

// Context is the size of the prompt that a response was given.
func (u Usage) Context() Count { return u.Input.Plus(u.CacheRead).Plus(u.CacheWrite) }

// Change is what a call did, or meant to do, to one file.
type Change struct {
	Path string `json:"path"`
	Op   Op     `json:"op"`
	// Removed and Added are the lines that differ, where the source shows them.
	Removed string `json:"removed,omitzero"`
	Added   string `json:"added,omitzero"`
}

// Op is the way a file changed. A move is a delete and an add.
type Op string

// The operations.
const (
	OpAdd    Op = "add"
	OpUpdate Op = "update"
	OpWrite  Op = "write" // the whole file, which may or may not have existed
	OpDelete Op = "delete"
)

// IsNotable reports whether the event is a notice that belongs among an attempt's steps, such as a blocked address.
func (e *Event) IsNotable() bool {
	return e.Kind == KindNotice && (e.Status != "" || e.Screenshot != "")
}
