package observatory

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	schemaManifest = "run-manifest/v1"
	schemaReport   = "capture-report/v1"
	schemaVerifier = "verifier-result/v1"

	channelBundle = "bundle"
)

type adapter struct {
	harness   *contracts.Harness
	envelopes []envelope
}

// New returns the adapter for the observatory's run bundles. It is a [contracts.Bundler].
func New() contracts.Adapter {
	a := adapter{envelopes: envelopes(), harness: &contracts.Harness{
		Name: "observatory", Title: "Engineering Behavior Observatory", Version: 4,
		// The manifest's channel comes first, because only the manifest says how the whole attempt ended.
		Channels: []contracts.Channel{{Name: channelBundle, Concludes: true, Capabilities: contracts.Capabilities{contracts.ShowsOutcome: contracts.Available}}},
		Types:    []string{schemaManifest, schemaReport, schemaVerifier},
	}}
	for _, e := range a.envelopes {
		inner := e.adapter.Harness()
		a.harness.Version += inner.Version // so that a change to the inner adapter replays bundles too
		a.harness.Channels = append(a.harness.Channels, contracts.Channel{Name: inner.Name, Capabilities: inner.Channel(e.channel).Capabilities})
		for _, kind := range e.kinds {
			a.harness.Types = append(a.harness.Types, e.nativeType(kind))
		}
		a.harness.Types = append(a.harness.Types, inner.Types...)
	}
	return a
}

func (a adapter) Harness() *contracts.Harness { return a.harness }

func (a adapter) Recognise(_ string, record jsonl.Fields) bool {
	schema := record["schemaVersion"].String()
	return schema == schemaManifest || slices.ContainsFunc(a.envelopes, func(e envelope) bool { return e.schema == schema })
}

func (a adapter) NewNormalizer(string) contracts.Normalizer {
	n := &normalizer{envelopes: a.envelopes, Inner: map[string]contracts.Normalizer{}}
	for _, e := range a.envelopes {
		n.Inner[e.schema] = e.adapter.NewNormalizer("")
	}
	return n
}

type normalizer struct {
	envelopes []envelope
	// Inner holds the normalizer of each schema's harness. Saved state is restored into these values.
	Inner map[string]contracts.Normalizer
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(data, &r); err != nil {
		return err
	}
	switch r.Schema {
	case schemaManifest:
		jsonl.As[manifest](data).read(out)
	case schemaReport:
		jsonl.As[captureReport](data).read(out)
	case schemaVerifier:
		jsonl.As[verifierResult](data).read(out)
	default:
		return n.unwrap(&r, out)
	}
	out.Type(r.Schema)
	return nil
}
