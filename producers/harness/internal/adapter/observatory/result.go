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

// decidingResult returns the verifier result that gives the bundle's verdict. A failure comes first, then a result without a
// verdict, then a pass.
func decidingResult(dir fs.FS, names []string) string {
	chosen := names[0]
	for _, name := range names {
		status := jsonl.As[verifierResult](readDocument(dir, name)).Status
		if status == "failed" {
			return name
		}
		if status != "passed" {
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
	default: // the verifier crashed or never ran, which is neither a pass nor a failure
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

// integrityReasons lists the observatory's reason codes that concern identity or integrity. With any other reason, such as a
// missing workspace, the session can still be read.
var integrityReasons = []string{
	"MANIFEST_INVALID", "ATTEMPT_IDENTITY_INVALID", "ARTIFACT_INTEGRITY_INVALID",
	"SESSION_RECORD_IDENTITY_MISMATCH", "CAPTURE_REPORT_CONTRADICTS_SOURCE",
}

func (c captureReport) read(out *contracts.Output) {
	for _, m := range c.Missing {
		// Nothing is derived from the bundle's telemetry, so missing telemetry is not a gap.
		if !slices.Equal(m.Affects, []string{"timing-resource"}) {
			out.Gap("the capture report lacks " + m.Kind + " (" + m.Reason + ")")
		}
	}
	for _, reason := range c.Structural.Reasons {
		text := "the capture report says " + reason.Code
		if slices.Contains(integrityReasons, reason.Code) {
			out.Reject(text)
		} else if c.Structural.Status == "unqualified" {
			out.Gap(text)
		}
	}
}
