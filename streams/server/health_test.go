package server

import "testing"

func TestOnlyAPersistentFaultStopsTheServer(t *testing.T) {
	for failures, want := range map[int]string{0: "", 2: "", 1000: "not ready"} {
		asked := 0
		got := persistentFault(func() string {
			asked++
			if asked > failures {
				return ""
			}
			return "not ready"
		})
		if got != want {
			t.Errorf("after %d failed checks the fault is %q, want %q", failures, got, want)
		}
	}
}
