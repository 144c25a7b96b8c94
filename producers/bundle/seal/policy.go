package seal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// The limits of a policy.
const (
	maxValues     = 1000
	shortestID    = 7
	shortestValue = 3
	longestValue  = 16 << 10
	longestString = 1 << 20
)

// Policy says what may go into a bundle.
type Policy struct {
	Class contracts.SharingClass `json:"sharingClass"`
	// MaxArtifactBytes bounds each file. One that is larger fails the export.
	MaxArtifactBytes int64 `json:"maxArtifactBytes"`
	// MaxStringBytes bounds each text, which is cut to it once it has been sanitized.
	MaxStringBytes  int      `json:"maxStringBytes"`
	SensitiveValues []string `json:"sensitiveValues"`
}

// DefaultPolicy is what holds where no policy says otherwise.
func DefaultPolicy() Policy {
	return Policy{Class: contracts.SharePublic, MaxArtifactBytes: 1 << 30, MaxStringBytes: 16 << 10}
}

// Load puts what a policy's file says over p. No error repeats a sensitive value.
func (p *Policy) Load(path string) error { return config.Load(path, p, p.check) }

func (p *Policy) check(faults config.Faults) {
	if p.Class = contracts.SharingClass(strings.ToLower(string(p.Class))); !slices.Contains(contracts.SharingClasses(), p.Class) {
		faults.Add("sharingClass", "must be public, partner or internal")
	}
	if p.MaxArtifactBytes < 1 {
		faults.Add("maxArtifactBytes", "must be above zero")
	}
	if p.MaxStringBytes < 1 {
		faults.Add("maxStringBytes", "must be above zero")
	}
	// An event's texts must fit one message of the receiver's log.
	p.MaxStringBytes = min(p.MaxStringBytes, longestString)
	if len(p.SensitiveValues) > maxValues {
		faults.Add("sensitiveValues", "may have %d values", maxValues)
	}
	for i, value := range p.SensitiveValues {
		if len(strings.TrimSpace(value)) < shortestValue || len(value) > longestValue {
			faults.In("sensitiveValues[%d]", i).Add("", "must have between %d bytes and %d KiB", shortestValue, longestValue>>10)
		}
	}
}

// Scrubber returns one that sanitizes by the policy, and knows this machine. It keeps the ids
// that a bundle is about, although a variable may hold one or its start, as CI's do a commit.
func (p *Policy) Scrubber(salt string, about ...string) *scrub.Scrubber {
	machine := scrub.ThisMachine()
	machine.Environment = slices.DeleteFunc(machine.Environment, func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return len(value) >= shortestID && slices.ContainsFunc(about, func(id string) bool { return strings.HasPrefix(id, value) })
	})
	return scrub.New(scrub.Options{Values: p.SensitiveValues, Salt: salt, MaxString: p.MaxStringBytes, Machine: machine})
}

// Applied is what a manifest says of a policy.
type Applied struct {
	// SHA256 tells policies apart. The values enter it under a key that the bundle lacks, so it confirms no guess.
	SHA256           string `json:"sha256"`
	MaxArtifactBytes int64  `json:"maxArtifactBytes"`
	MaxStringBytes   int    `json:"maxStringBytes"`
	SensitiveValues  int    `json:"sensitiveValueCount"`
}

func (p *Policy) applied(salt string) Applied {
	sum := sha256.New()
	fmt.Fprintln(sum, p.Class, p.MaxArtifactBytes, p.MaxStringBytes)
	for _, value := range slices.Sorted(slices.Values(p.SensitiveValues)) {
		keyed := hmac.New(sha256.New, []byte(salt))
		keyed.Write([]byte(value))
		sum.Write(keyed.Sum(nil))
	}
	return Applied{hex.EncodeToString(sum.Sum(nil)), p.MaxArtifactBytes, p.MaxStringBytes, len(p.SensitiveValues)}
}
