// Package humanish reads the evidence of humanish, which has simulated users try
// a product: run bundles, with their terminal ledgers, and actor traces on their own.
//
// It was checked against bundles and the source of humanish 0.57.0, and the
// contracts of 0.96.1. A trace has tokens only in total, no diffs, and few of a call's arguments.
package humanish
