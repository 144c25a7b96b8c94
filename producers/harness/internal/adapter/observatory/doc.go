// Package observatory reads the run bundles of the Engineering Behavior
// Observatory: folders whose manifest.json, of the schema run-manifest/v1, lists
// the evidence of one attempt with a digest for each file. It was checked against
// the schemas of version 0.2.
//
// Sessions are normalized by their own harness's adapter, after any envelope is
// taken off. Hooks, telemetry and the workspace are stored and checked, not read.
package observatory
