package contracts

// Repair records the damage that a log had when it was repaired, or when the backup was made that it was restored from.
type Repair struct {
	Time Time     `json:"time"`
	Lost []string `json:"lost"`
	// Recovered is set if all of that was recovered.
	Recovered bool `json:"recovered,omitzero"`
}
