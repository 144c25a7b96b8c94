package seal

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// The limits of a policy.
const (
	maxValues       = 1000
	minIDLength     = 7
	minValueLength  = 3
	maxValueLength  = 16 << 10
	maxStringLength = 1 << 20
)

// Policy says what may go into a bundle.
type Policy struct {
	Class contracts.SharingClass `json:"sharingClass"`
	// MaxArtifactBytes bounds each file. A larger file fails the export.
	MaxArtifactBytes int64 `json:"maxArtifactBytes"`
	// MaxStringBytes bounds each text. A longer text is truncated after it has been sanitized.
	MaxStringBytes  int      `json:"maxStringBytes"`
	SensitiveValues []string `json:"sensitiveValues"`
}

// DefaultPolicy returns the settings that apply unless a policy's file changes them.
func DefaultPolicy() Policy {
	return Policy{Class: contracts.SharePublic, MaxArtifactBytes: 1 << 30, MaxStringBytes: 16 << 10}
}

// Load overwrites p with the settings in a policy's file. No error repeats a sensitive value.
func (p *Policy) Load(path string) error { return config.Load(os.Open, path, p, p.check) }

func (p *Policy) check(faults config.Faults) {
	p.Class = contracts.SharingClass(strings.ToLower(string(p.Class)))
	if !slices.Contains(contracts.SharingClasses(), p.Class) {
		faults.Add("sharingClass", "must be public, partner or internal")
	}
	if p.MaxArtifactBytes < 1 {
		faults.Add("maxArtifactBytes", "must be above zero")
	}
	if p.MaxStringBytes < 1 {
		faults.Add("maxStringBytes", "must be above zero")
	}
	// An event's texts must fit one message of the receiver's log.
	p.MaxStringBytes = min(p.MaxStringBytes, maxStringLength)
	if len(p.SensitiveValues) > maxValues {
		faults.Add("sensitiveValues", "may have %d values", maxValues)
	}
	for i, value := range p.SensitiveValues {
		if len(strings.TrimSpace(value)) < minValueLength || len(value) > maxValueLength {
			faults.In("sensitiveValues[%d]", i).Add("", "must have between %d bytes and %d KiB", minValueLength, maxValueLength>>10)
		}
	}
}

// Scrubber returns a scrubber for the policy and this machine. It keeps the ids that a bundle is about, even if an
// environment variable holds such an id or its start, as CI's variables hold a commit.
func (p *Policy) Scrubber(salt string, about ...string) *scrub.Scrubber {
	machine := scrub.ThisMachine()
	machine.Environment = slices.DeleteFunc(machine.Environment, func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return len(value) >= minIDLength && slices.ContainsFunc(about, func(id string) bool { return strings.HasPrefix(id, value) })
	})
	return scrub.New(scrub.Options{Values: p.SensitiveValues, Salt: salt, MaxString: p.MaxStringBytes, Machine: machine})
}

// PolicySummary is what a manifest says about a policy.
type PolicySummary struct {
	// SHA256 identifies the policy. The sensitive values are hashed with a key that
	// the bundle lacks, so the digest cannot confirm a guess.
	SHA256           string `json:"sha256"`
	MaxArtifactBytes int64  `json:"maxArtifactBytes"`
	MaxStringBytes   int    `json:"maxStringBytes"`
	SensitiveValues  int    `json:"sensitiveValueCount"`
}

func (p *Policy) summary(salt string) PolicySummary {
	sum := sha256.New()
	fmt.Fprintln(sum, p.Class, p.MaxArtifactBytes, p.MaxStringBytes)
	for _, value := range slices.Sorted(slices.Values(p.SensitiveValues)) {
		keyed := hmac.New(sha256.New, []byte(salt))
		keyed.Write([]byte(value))
		sum.Write(keyed.Sum(nil))
	}
	return PolicySummary{hex.EncodeToString(sum.Sum(nil)), p.MaxArtifactBytes, p.MaxStringBytes, len(p.SensitiveValues)}
}
