package query

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/statistics"
)

// The queries about reviews.
const (
	// DrawSample gives a sample. It counts once a publisher has appended it as a fact.
	DrawSample Query[DrawRequest, *contracts.Sample] = contracts.QuerySubjects + "review-sample"
	// ReviewQueue gives the sampled assertions that can still be reviewed, decided or not.
	ReviewQueue Query[SampleScope, contracts.ReviewItem] = contracts.QuerySubjects + "review-queue"
	// Calibrations gives the figures of each rule, and of each rubric and evaluator.
	Calibrations Query[SampleScope, *Calibration] = contracts.QuerySubjects + "calibration"
)

// MaxSampleSize is the most cases that one sample may have.
const MaxSampleSize = 5000

// DrawRequest asks for a sample of the cases of the attempts that pass a filter.
type DrawRequest struct {
	Filter contracts.Filter `json:"filter"`
	// Names, if any, are the rules and rubrics to keep to.
	Names []string `json:"names,omitempty"`
	Size  int      `json:"size"`
	Seed  uint64   `json:"seed"`
}

// SampleScope says which samples count. By default that is, for each author, the latest that has it.
type SampleScope struct {
	// Sample is the id of the only one to use, or the start of it.
	Sample string `json:"sample,omitzero"`
	// Names, if any, are the rules and rubrics to keep to.
	Names []string `json:"names,omitempty"`
}

// Calibration is what reviews show of one author.
type Calibration struct {
	contracts.Author `json:",inline"`
	// Version is the rule's. An earlier version has a row of its own, if it was reviewed.
	Version    int  `json:"version,omitzero"`
	Superseded bool `json:"superseded,omitzero"`
	// Behaviour is the assessment that precision, recall and the rates are about.
	Behaviour contracts.Assessment `json:"behaviour"`
	// Sample is the id of the sample behind those figures, if there is one.
	Sample        string `json:"sample,omitzero"`
	Precision     Figure `json:"precision"`
	Recall        Figure `json:"recall"`
	RawRate       Figure `json:"rawRate"`
	CorrectedRate Figure `json:"correctedRate"`
	// Abstention is a judge's, out of the attempts that it has answered for by now.
	Abstention Figure `json:"abstention"`
	// Failures counts its failed judgments, which are in no figure.
	Failures int `json:"failures"`
	// Reviews counts the author's assertions by their state, sampled or not.
	Reviews   map[string]int      `json:"reviews"`
	Agreement []ReviewerAgreement `json:"agreement"`
	Caveats   []string            `json:"caveats"`
}

// Figure is a proportion with its 95% interval, or the reason why there is none.
type Figure struct {
	Value    *float64             `json:"value"`
	Interval *statistics.Interval `json:"interval"`
	// Population counts the attempts that the figure speaks for, and Reviewed those of them that were settled.
	Population int    `json:"population"`
	Reviewed   int    `json:"reviewed,omitzero"`
	Reason     string `json:"reason,omitzero"`
}

// ReviewerAgreement is how two reviewers' own decisions agree, before any adjudication.
type ReviewerAgreement struct {
	Reviewers [2]string `json:"reviewers"`
	// Items counts the assertions that both decided, and Raw is the share on which they agree.
	Items    int                 `json:"items"`
	Raw      float64             `json:"raw"`
	Interval statistics.Interval `json:"interval"`
	// Kappa is Cohen's. It is null if both only ever made one and the same decision.
	Kappa *float64 `json:"kappa"`
}
