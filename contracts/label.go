package contracts

// Labelling sets some labels of an attempt, whatever gave them a value before. An
// empty value removes the label.
type Labelling struct {
	Attempt string            `json:"attempt"`
	Labels  map[string]string `json:"labels"`
}

// AttemptKey is the key in a [MatchRequest] that stands for an id or a native session id.
const AttemptKey = "attempt"

// MatchRequest asks which attempts some rows name, among those that pass a filter.
type MatchRequest struct {
	Filter `json:",inline"`
	// Keys are those of a filter, or [AttemptKey] alone. With none, a row names every attempt.
	Keys []string `json:"keys,omitempty"`
	// Rows have a value for each key.
	Rows [][]string `json:"rows"`
	// MinPrefix is the least length at which the start of an id stands for it.
	MinPrefix int `json:"minPrefix,omitzero"`
	// Labels are the keys whose present values are wanted.
	Labels []string `json:"labels,omitempty"`
}

// Match is an attempt that a row of a [MatchRequest] names.
type Match struct {
	// Row is an index into the request's.
	Row     int    `json:"row"`
	Attempt string `json:"attempt"`
	// Others counts the further attempts that a row with keys names. They are not listed.
	Others int `json:"others,omitzero"`
	// Values are those of the request's Labels, and empty where the attempt has none.
	Values []string `json:"values,omitempty"`
}
