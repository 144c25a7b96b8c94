// Package document answers an aggregation request with one document: its groups, its
// comparisons, and the digests of all that they came from. The document holds no time,
// position or folder, so the same evidence gives the same bytes.
package document

import (
	"context"
	"fmt"
	"path"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/aggregation"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/aggregates/comparison"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// Schema names the document's format.
const Schema = "ebo.aggregate/v1"

// Document is an aggregate.
type Document struct {
	Schema string `json:"schemaVersion"`
	// Request is as it was read, with its defaults.
	Request     aggregation.Request `json:"request"`
	Total       *aggregates.Group   `json:"total"`
	Groups      []*aggregates.Group `json:"groups"`
	Comparisons []*Comparison       `json:"comparisons"`
	Lineage     Lineage             `json:"lineage"`
	Limitations []string            `json:"limitations"`
}

// Comparison is the result of one that the request names.
type Comparison struct {
	ID                string `json:"id"`
	comparison.Result `json:",inline"`
}

// Lineage is what a document came from.
type Lineage struct {
	Request string             `json:"requestDigest"`
	Files   []aggregation.File `json:"files"`
	Prices  string             `json:"pricesDigest"`
	// Projectors holds the version of each, which changes whenever the same log would give other numbers.
	Projectors map[string]string `json:"projectors"`
	Attempts   []Input           `json:"attempts"`
	// Assertions are those that the request names, each with its review.
	Assertions []aggregation.Assertion `json:"assertions,omitempty"`
}

// Input is an attempt that a document took into account.
type Input struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	// Sources are the digests of its native bytes. Row is that of its row, which has its labels
	// and verdict, and Assertions that of its findings and proposals with their reviews.
	Sources    []string `json:"sources"`
	Row        string   `json:"rowDigest"`
	Assertions string   `json:"assertionsDigest"`
}

var limitations = []string{
	"Rates and differences describe these attempts. Intervals and recurrence show neither cause nor significance.",
	"Only a verifier's result counts as task success. Completion says how an attempt ended, not whether its work was right.",
	"Measures are not combined, and nothing is ranked.",
}

// Build has a node answer a request.
func Build(ctx context.Context, conn *nats.Conn, plan *aggregation.Plan) (*Document, error) {
	if plan.Request.Sources != nil {
		if err := checkIdentities(ctx, conn); err != nil {
			return nil, err
		}
	}
	prices, err := observations.Prices.One(ctx, conn, struct{}{})
	if err != nil {
		return nil, err
	}
	d := &Document{
		Schema: Schema, Request: plan.Request, Limitations: append(limitations[:len(limitations):len(limitations)], plan.Notes...),
		Lineage: Lineage{Request: digest(plan.Request), Files: plan.Files, Prices: digest(prices), Assertions: plan.Assertions},
	}
	for p, err := range pieces.Ask(ctx, conn, plan) {
		switch {
		case err != nil:
			return nil, err
		case p.Projectors != nil:
			d.Lineage.Projectors = p.Projectors
		case p.Input != nil:
			d.Lineage.Attempts = append(d.Lineage.Attempts, *p.Input)
		case p.Group != nil && d.Total == nil:
			d.Total = p.Group
		case p.Group != nil:
			d.Groups = append(d.Groups, p.Group)
		default:
			if p.Comparison.Result != nil {
				d.Comparisons = append(d.Comparisons, &Comparison{ID: plan.Request.Comparisons[len(d.Comparisons)].ID})
			}
			d.Comparisons[len(d.Comparisons)-1].Add(*p.Comparison)
		}
	}
	return d, nil
}

// checkIdentities refuses bundles that claim to be the same attempt, and are not the same.
func checkIdentities(ctx context.Context, conn *nats.Conn) error {
	manifests := map[string]contracts.Source{}
	for s, err := range events.Sources.Ask(ctx, conn, events.SourcesRequest{}) {
		if err != nil {
			return err
		}
		if path.Base(s.Path) != "manifest.json" || len(s.Attempts) == 0 {
			continue
		}
		if other, seen := manifests[s.Attempts[0]]; seen && other.ID != s.ID && other.SHA256 != s.SHA256 {
			return fmt.Errorf("%s and %s differ, but name the same run and attempt; leave one out", other.Path, s.Path)
		}
		manifests[s.Attempts[0]] = s
	}
	return nil
}

// Bytes returns the document as it is written to a file.
func (d *Document) Bytes() ([]byte, error) {
	data, err := streams.Encode(d)
	if err == nil {
		err = (*jsontext.Value)(&data).Indent(jsontext.WithIndent("  "))
	}
	return append(data, '\n'), err
}

func digest(value any) string {
	data, _ := streams.Encode(value) // each is sent as JSON elsewhere, or was read from it
	return aggregation.Digest(data)
}
