// Package aggregate reads aggregation and comparison requests, in the formats of the Engineering Behavior Observatory, and
// answers them. The answer to an aggregation request is one document: its groups, its comparisons, and the digests of their
// inputs. The document holds no time, position or folder, so the same evidence gives the same bytes.
package aggregate

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Schema names the document's format.
const Schema = "ebo.aggregate/v1"

// Document is an aggregate.
type Document struct {
	Schema string `json:"schemaVersion"`
	// Request is the request as it was read, with defaults filled in.
	Request     query.AggregateRequest `json:"request"`
	Total       *query.Group           `json:"total"`
	Groups      []*query.Group         `json:"groups"`
	Comparisons []*NamedComparison     `json:"comparisons"`
	Lineage     Lineage                `json:"lineage"`
	Limitations []string               `json:"limitations"`
}

// NamedComparison is the result of a comparison, with the id that the request gave it.
type NamedComparison struct {
	ID               string `json:"id"`
	query.Comparison `json:",inline"`
}

// Lineage identifies the inputs of a document.
type Lineage struct {
	Request string             `json:"requestDigest"`
	Files   []query.FileDigest `json:"files"`
	Prices  string             `json:"pricesDigest"`
	// Projectors holds each projector's version, which changes whenever the same log would give other numbers.
	Projectors map[string]string      `json:"projectors"`
	Attempts   []query.LineageAttempt `json:"attempts"`
	// Assertions are those that the request names, each with its review.
	Assertions []query.ExternalAssertion `json:"assertions,omitempty"`
}

var limitations = []string{
	"Rates and differences describe these attempts. Intervals and recurrence show neither cause nor significance.",
	"Only a verifier's result counts as task success. Completion says how an attempt ended, not whether its work was right.",
	"Measures are not combined, and nothing is ranked.",
}

// queryDocument asks a node for the content of a document.
func queryDocument(ctx context.Context, conn *nats.Conn, plan *query.AggregatePlan) (*Document, error) {
	if plan.Request.Sources != nil {
		if err := checkIdentities(ctx, conn); err != nil {
			return nil, err
		}
	}
	prices, err := streams.One(ctx, conn, query.Prices, struct{}{})
	if err != nil {
		return nil, err
	}
	d := &Document{
		Schema: Schema, Request: plan.Request, Limitations: slices.Concat(limitations, plan.Notes),
		Lineage: Lineage{Request: query.DigestOf(plan.Request), Files: plan.Files, Prices: query.DigestOf(prices), Assertions: plan.Assertions},
	}
	result, err := streams.One(ctx, conn, query.Aggregate, plan)
	if err != nil {
		return nil, err
	}
	d.Total, d.Groups = result.Total, result.Groups
	d.Lineage.Projectors, d.Lineage.Attempts = result.Projectors, result.Attempts
	for i, comparison := range result.Comparisons {
		d.Comparisons = append(d.Comparisons, &NamedComparison{ID: plan.Request.Comparisons[i].ID, Comparison: *comparison})
	}
	return d, nil
}

// checkIdentities refuses two different bundles that claim to be the same attempt.
func checkIdentities(ctx context.Context, conn *nats.Conn) error {
	manifests := map[string]contracts.Source{}
	for s, err := range streams.Ask(ctx, conn, query.Sources, query.SourcesRequest{}) {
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

// Written describes a document that has been written to a file.
type Written struct {
	Path        string `json:"path"`
	Digest      string `json:"digest"`
	Attempts    int    `json:"attempts"`
	Groups      int    `json:"groups"`
	Comparisons int    `json:"comparisons"`
}
