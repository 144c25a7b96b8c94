package contracts

// ProcessHarness takes the place of a harness's name in the subject of a source of
// [ProcessRecord] lines, and names the attempt of a program that showed no session.
const ProcessHarness = "process"

// ProcessRecord is what ebo saw of a program that it ran: one record as it started,
// and one once it had ended.
type ProcessRecord struct {
	Time    Time     `json:"time"`
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitzero"`
	// End is nil in the first record.
	End *Ending `json:"end,omitzero"`
}

// Ending is how a program ended.
type Ending struct {
	// State is unknown after a clean exit, as the harness's own records then decide.
	State State `json:"state"`
	Cause Cause `json:"cause,omitzero"`
	Exit  Count `json:"exit"`
	// Text describes the ending to a person.
	Text string `json:"text"`
	// CutOff, unless empty, says why some of the output may be missing.
	CutOff string `json:"cutOff,omitzero"`
}
