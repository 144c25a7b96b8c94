package study

import "github.com/ebo/ebo/contracts"

// LaneEvidence is what a runner saw of a lane, beside its records. It has digests and counts, and no content of the app or of a mail.
type LaneEvidence struct {
	Ending Ending `json:"ending,omitzero"`
	// Reached lists the steps that held, or the goals that were reached, in the lab's order.
	Reached []string `json:"reached,omitempty"`
	// From and To bound the time in which its participant was at work.
	From contracts.Time `json:"from,omitzero"`
	To   contracts.Time `json:"to,omitzero"`
	// World identifies the instance of the app. Lanes that shared one have the same.
	World string `json:"world,omitzero"`
	// Checkpoints are those of a shared app, from the last before From to the first after To.
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"`
	Mails       []MailDigest `json:"mails,omitempty"`
}

// Checkpoint is the state of a shared app at one time.
type Checkpoint struct {
	Time   contracts.Time `json:"time"`
	Digest string         `json:"digest"`
}

// MailDigest stands for a mail that reached a lane's inbox.
type MailDigest struct {
	Time    contracts.Time `json:"time"`
	From    string         `json:"from"`
	To      string         `json:"to"`
	Subject string         `json:"subject"`
	Links   []string       `json:"links,omitempty"`
	// Codes counts what look like one-time codes.
	Codes int `json:"codes"`
}

// LabStatus is what the latest attempts of a lab's lanes show together.
type LabStatus struct {
	// Passed is null for a dry run, while a lane is under way, and where nothing was checked. Reason says why it is not true.
	Passed *bool  `json:"passed"`
	Reason string `json:"reason,omitzero"`
	// Lanes are in the lab's order.
	Lanes  []LaneStatus `json:"lanes"`
	Funnel []FunnelStep `json:"funnel,omitempty"`
	// World is nil unless the app is shared.
	World *WorldStatus `json:"world,omitzero"`
}

// LaneStatus is how one lane stands.
type LaneStatus struct {
	Lane string `json:"lane"`
	// Attempt is empty for a lane that has not started.
	Attempt  string          `json:"attempt,omitzero"`
	State    contracts.State `json:"state,omitzero"`
	Verified *bool           `json:"verified"`
	// StuckAt is the first step or goal that did not hold, and Why says how the lane ended.
	StuckAt      string                `json:"stuckAt,omitzero"`
	Why          string                `json:"why,omitzero"`
	Cost         contracts.Observation `json:"estimatedCostUsd"`
	LaneEvidence `json:",embed"`
}

// FunnelStep says how many lanes reached a step or a goal, of those that gave a result. Reached is null if it cannot be observed.
type FunnelStep struct {
	ID      string `json:"id"`
	Text    string `json:"text"`
	Reached *int   `json:"reached"`
	Of      int    `json:"of"`
}

// WorldStatus is the evidence that lanes shared an app.
type WorldStatus struct {
	Concurrent bool `json:"concurrent"`
	// Overlapped says that two lanes were at work at once. Changed says that a checkpoint differs from the one before, for
	// concurrent lanes after an overlap began. It is null without checkpoints.
	Overlapped  bool         `json:"overlapped"`
	Changed     *bool        `json:"changed"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	// Limits names what this evidence cannot show.
	Limits []string `json:"attributionLimits"`
}
