package query

import (
	"github.com/ebo/ebo/contracts"
)

// The queries about events and their sources.
const (
	// Events gives events, attempt by attempt.
	Events Query[EventsRequest, *contracts.Event] = contracts.QuerySubjects + "events"
	// TailEvents gives events as they arrive, and has no end.
	TailEvents Query[TailRequest, TailRow[*contracts.Event]] = contracts.QuerySubjects + "tail"
	// Sources gives a row for each generation that counts, of all sources or of one attempt's.
	Sources Query[SourcesRequest, contracts.Source] = contracts.QuerySubjects + "sources"
	// Coverage gives the stored record types that no adapter knows.
	Coverage Query[struct{}, *Unmapped] = contracts.QuerySubjects + "coverage"
	// Native gives bytes of a source, in pieces. For an analyst, credentials are asterisks.
	Native Query[NativeRequest, []byte] = contracts.QuerySubjects + "native"
	// Tails gives the end of each source whose subject has the given origin.
	Tails Query[string, contracts.Tail] = contracts.QuerySubjects + "tails"
	// Checks gives the check commands that users have added.
	Checks Query[struct{}, contracts.CheckCommand] = contracts.QuerySubjects + "checks"
	// Receipts says what became of the messages at the given positions.
	Receipts Query[[]uint64, *Receipt] = contracts.QuerySubjects + "receipts"
)

// ErasurePlans says where the log has the records of the named attempts.
const ErasurePlans Query[[]string, ErasurePlan] = contracts.QuerySubjects + "holdings"

// MaxEventIDs is how many ids of events surely fit into a request, which is one NATS message.
const MaxEventIDs = 10_000

// EventsRequest asks for events. Each field that is set narrows the list.
type EventsRequest struct {
	contracts.Filter `json:",inline"`
	Family           contracts.Family `json:"family,omitzero"`
	Kind             contracts.Kind   `json:"kind,omitzero"`
	Turn             int              `json:"turn,omitzero"`
	IDs              []string         `json:"ids,omitempty"`
	// Text keeps the events that a [Search] for it finds.
	Text string `json:"text,omitzero"`
}

// SourcesRequest asks for sources.
type SourcesRequest struct {
	Attempt string `json:"attempt,omitzero"`
	// Replaced also asks for the generations of which nothing counts any more.
	Replaced bool `json:"replaced,omitzero"`
}

// NativeRequest asks for a source's bytes, or those that an event cites.
type NativeRequest struct {
	// ID is a source's or an event's, or an unambiguous prefix.
	ID string `json:"id"`
	// Generation, Offset and Length choose other bytes of the source than all of its newest.
	Generation int   `json:"generation,omitzero"`
	Offset     int64 `json:"offset,omitzero"`
	Length     int64 `json:"length,omitzero"`
}

// Unmapped counts the stored records of one unknown type, from one version of a harness.
type Unmapped struct {
	Harness string  `json:"harness"`
	Version *string `json:"version"`
	Type    string  `json:"type"`
	Records int     `json:"records"`
	Sources int     `json:"sources"`
	// Path, Line and Cite are those of one of them.
	Path string             `json:"path"`
	Line int                `json:"line"`
	Cite contracts.Citation `json:"cite"`
}

// Receipt is what became of the records that some messages of one source completed.
type Receipt struct {
	Source   string              `json:"source"`
	Path     string              `json:"path"`
	Records  contracts.Records   `json:"records"`
	Problems []contracts.Problem `json:"problems,omitzero"`
	// Torn and Broken are as in [contracts.Source].
	Torn   bool   `json:"torn,omitzero"`
	Broken string `json:"broken,omitzero"`
}

// ErasurePlan lists everything in the log that holds the records of some attempts.
type ErasurePlan struct {
	Attempts []string `json:"attempts"`
	Sessions []string `json:"sessions"`
	// Sources has an entry for each generation that holds such records, replaced or not.
	Sources []contracts.Tail `json:"sources"`
	// Sharing lists the other attempts that have records in those generations.
	Sharing []string `json:"sharing"`
	// Forks lists the other attempts that share history with them, in sources of their own.
	Forks []string `json:"forks"`
}
