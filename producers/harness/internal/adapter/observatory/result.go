package observatory

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type verifierResult struct {
	Status     string          `json:"status"`
	Exit       contracts.Count `json:"exitCode"`
	Assertions []struct {
		ID     string `json:"id"`
		Status string `json:"status"`
	} `json:"assertions"`
}

// deciding picks the one of a bundle's verifier results that gives its verdict:
// a failure, else one that has no verdict, else a pass.
func deciding(dir fs.FS, names []string) string {
	chosen := names[0]
	for _, name := range names {
		if status := jsonl.As[verifierResult](document(dir, name)).Status; status == "failed" {
			return name
		} else if status != "passed" {
			chosen = name
		}
	}
	return chosen
}

func (v verifierResult) read(out *contracts.Output) {
	e := contracts.Event{Kind: contracts.KindCheck, Name: "verifier", Status: contracts.StatusOK, Exit: v.Exit}
	switch v.Status {
	case "failed":
		e.Status = contracts.StatusFailed
	case "passed":
	default: // it crashed or never ran, which is neither
		out.Gap("the verifier gave no result: " + cmp.Or(v.Status, "no status"))
		return
	}
	var lines []string
	for _, a := range v.Assertions {
		lines = append(lines, a.ID+": "+a.Status)
	}
	e.Text = strings.Join(lines, "\n")
	out.Label("verified", strconv.FormatBool(e.Status == contracts.StatusOK))
	out.Emit(e)
}

type captureReport struct {
	Missing []struct {
		Kind    string   `json:"kind"`
		Reason  string   `json:"reason"`
		Affects []string `json:"affects"`
	} `json:"missingEvidence"`
	Structural struct {
		Status  string `json:"status"`
		Reasons []struct {
			Code string `json:"code"`
		} `json:"reasons"`
	} `json:"structuralQualification"`
}

// untrusted lists the observatory's reasons that are about identity or integrity.
// For its others, such as a missing workspace, the session can still be read.
var untrusted = []string{
	"MANIFEST_INVALID", "ATTEMPT_IDENTITY_INVALID", "ARTIFACT_INTEGRITY_INVALID",
	"SESSION_RECORD_IDENTITY_MISMATCH", "CAPTURE_REPORT_CONTRADICTS_SOURCE",
}

func (c captureReport) read(out *contracts.Output) {
	for _, m := range c.Missing {
		// Nothing is derived from telemetry, so its absence is no gap here.
		if !slices.Equal(m.Affects, []string{"timing-resource"}) {
			out.Gap("the capture report lacks " + m.Kind + " (" + m.Reason + ")")
		}
	}
	for _, reason := range c.Structural.Reasons {
		if text := "the capture report says " + reason.Code; slices.Contains(untrusted, reason.Code) {
			out.Reject(text)
		} else if c.Structural.Status == "unqualified" {
			out.Gap(text)
		}
	}
}
