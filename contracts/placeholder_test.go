package contracts

import "testing"

func TestPlaceholders(t *testing.T) {
	for _, c := range []struct {
		id                   string
		known, knownSessions bool
	}{
		{"toolu_01A7", true, true},
		{"call_0", true, true},
		{"x", true, true},
		{"0199c3a1-7d2e-7b10-9f3c-5a6b7c8d9e0f", true, true},
		{"REDACTED", false, false},
		{"ses_[REDACTED:entropy]", false, false},
		{"<masked>", false, false},
		{"{{id}}", false, false},
		{"********", false, false},
		{"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", false, false},
		{"00000000-0000-0000-0000-000000000000", false, false},
		// These tell things apart within one file, and not across files.
		{"{{session:2}}", true, false},
		{"NORMALIZED_SESSION_ID", true, false},
		{"unknown", true, false},
	} {
		if known := KnownID(c.id) != ""; known != c.known {
			t.Errorf("KnownID(%q) keeps it: %v", c.id, known)
		}
		if known := KnownSessionID(c.id) != ""; known != c.knownSessions {
			t.Errorf("KnownSessionID(%q) keeps it: %v", c.id, known)
		}
	}
}
