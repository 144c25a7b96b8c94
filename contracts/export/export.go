// Package export holds the form in which attempts leave a log: from the views to an export,
// inside a bundle, and as facts into the log that imports the bundle.
package export

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// Harness takes the place of a harness's name in the subject of a bundle's file.
const Harness = "bundle"

// Subject is where an attempt's file with this SHA-256 is stored.
func Subject(attempt, sha256 string) string {
	return contracts.NativeSubject(Harness, attempt, sha256[:min(len(sha256), 16)])
}

// Attempt is all of one attempt but its events.
type Attempt struct {
	Results   `json:",inline"`
	Judgments []contracts.Judgment `json:"judgments"`
	Decisions []contracts.Decision `json:"decisions"`
	// Run is what a study's runner and verifier said.
	Run *study.Result `json:"run,omitzero"`
	// Sources is set only in an internal bundle, and only for an attempt whose own records the sender has.
	Sources []Source `json:"sources,omitempty"`
}

// Results is what was derived from an attempt's records.
type Results struct {
	Row          contracts.Attempt          `json:"attempt"`
	Capabilities contracts.Capabilities     `json:"capabilities"`
	Channels     []string                   `json:"channels"`
	Tallies      map[string]contracts.Tally `json:"tallies"`
	Assertions   []contracts.Assertion      `json:"assertions"`
	// Lines are what the row's observations add up from.
	Lines []Line `json:"lines"`
	// Rates are those behind its estimates.
	Rates []Rate `json:"rates"`
}

// Line is the part of an attempt's observations that lies in one place.
type Line struct {
	Place  `json:",inline"`
	Values map[string]contracts.Observation `json:"values"`
}

// Place is what a report can divide an attempt by.
type Place struct {
	Quarter  contracts.Time `json:"quarter"`
	Model    string         `json:"model,omitzero"`
	Subagent string         `json:"subagent,omitzero"`
	Tool     string         `json:"tool,omitzero"`
	Server   string         `json:"server,omitzero"`
	Skill    string         `json:"skill,omitzero"`
}

// Rate says where and when a model's list prices were read.
type Rate struct {
	Model  string `json:"model"`
	Date   string `json:"date"`
	Source string `json:"source"`
}

// Event is an event, with the observations that it counts in.
type Event struct {
	contracts.Event `json:",inline"`
	// Cite is nil in a sanitized bundle, where the event's own line is its record.
	Cite   *contracts.Citation `json:"cite,omitzero"`
	Counts []string            `json:"countsIn,omitempty"`
}

// Source is how one generation of a source is stored.
type Source struct {
	Subject    string            `json:"subject"`
	Path       string            `json:"path,omitzero"`
	Framing    contracts.Framing `json:"framing"`
	Generation int               `json:"generation"`
	// Earlier is set unless this is the newest generation in the sender's log.
	Earlier bool              `json:"earlier,omitzero"`
	Labels  map[string]string `json:"labels,omitempty"`
	Binding contracts.Binding `json:"binding,omitzero"`
}

// File names the generation's bytes among a bundle's sources.
func (s Source) File() string {
	if s.Earlier {
		return contracts.SourceID(s.Subject) + "." + strconv.Itoa(s.Generation)
	}
	return contracts.SourceID(s.Subject)
}

// Study is one revision of a study.
type Study struct {
	Definition study.Study    `json:"definition"`
	Frozen     contracts.Time `json:"frozen"`
	// Prompts holds each task's prompt, by the task's id.
	Prompts map[string]string `json:"prompts,omitempty"`
	// ConditionPrompts holds the prompts of the conditions that have one, by their ids.
	ConditionPrompts map[string]string `json:"conditionPrompts,omitempty"`
	// Skipped holds the runs that were not tried.
	Skipped []study.Result `json:"skipped,omitempty"`
}

// Imported is an attempt's results from a bundle, in a log that lacks its native records. The row says where they came from.
type Imported struct {
	Results `json:",inline"`
	// Events and Diff are the SHA-256 of its files, which are stored before it.
	Events string `json:"events"`
	Diff   string `json:"diff,omitzero"`
	// File, if set, is the SHA-256 of its attempt.json, which has the lines and assertions that are too many for a fact.
	File string `json:"file,omitzero"`
	// Digest covers all that the bundle had of the attempt.
	Digest string `json:"digest"`
}

// Request asks for all that is known of the attempts that pass a filter.
type Request struct {
	contracts.Filter `json:",inline"`
	Class            contracts.SharingClass `json:"class"`
	// TextsOnly leaves out all but the full texts and the events.
	TextsOnly bool `json:"textsOnly,omitzero"`
}

// TextsOf returns the request for one attempt's events and full texts, from which a scrubber learns its secrets.
func TextsOf(attempt string) Request {
	filter := contracts.Filter{Where: map[string][]string{"id": {attempt}}}
	return Request{Filter: filter, Class: contracts.SharePartner, TextsOnly: true}
}

// Piece is a row of the answer, which has one of its fields. First comes the survey. Each attempt is
// followed by its full texts, its events, and its sources, each with its bytes. Studies and samples come last.
type Piece struct {
	Survey   *Survey           `json:"survey,omitzero"`
	Attempt  *Attempt          `json:"attempt,omitzero"`
	FullText *FullText         `json:"whole,omitzero"`
	Event    *Event            `json:"event,omitzero"`
	Source   string            `json:"source,omitzero"`
	Bytes    []byte            `json:"bytes,omitzero"`
	Study    *Study            `json:"study,omitzero"`
	Sample   *contracts.Sample `json:"sample,omitzero"`
	// Erasure comes after all else.
	Erasure *contracts.Erasure `json:"erasure,omitzero"`
}

// Survey is what an export must know before its first attempt.
type Survey struct {
	Attempts int `json:"attempts"`
	// Projects holds some of their projects, which name their users.
	Projects     []string               `json:"projects"`
	Extractors   map[string]string      `json:"extractors"`
	Observations []contracts.Definition `json:"observations"`
	Rules        []contracts.Rule       `json:"rules"`
}

// FullText is a text as its record has it, where the event has it cut or masked.
type FullText struct {
	// Kept is the [Key] of what the event keeps.
	Kept uint64 `json:"kept,string"`
	// Source and Offset are those of its record.
	Source string `json:"source"`
	Offset int64  `json:"offset"`
	Text   string `json:"text"`
}

// Key identifies a text that an event keeps.
func Key(kept string) uint64 { return xxhash.Sum64String(kept) }
