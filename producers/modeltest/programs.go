package modeltest

import (
	"os"
	"path/filepath"
	"testing"
)

// Program returns the path of a real harness's program. It skips the test
// unless EBO_TEST_HARNESSES names the folder that .ci/harnesses filled.
func Program(t testing.TB, name string) string {
	t.Helper()
	program := filepath.Join(bin(t), name)
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v; run .ci/harnesses on the folder that EBO_TEST_HARNESSES names", err)
	}
	return program
}

// Path returns a PATH on which the real harnesses and their Node come first. It skips as [Program] does.
func Path(t testing.TB) string {
	t.Helper()
	return bin(t) + string(os.PathListSeparator) + os.Getenv("PATH")
}

func bin(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("EBO_TEST_HARNESSES")
	if dir == "" {
		t.Skip("needs the real harnesses: run .ci/harnesses DIR, and set EBO_TEST_HARNESSES to DIR")
	}
	if !filepath.IsAbs(dir) {
		t.Fatalf("EBO_TEST_HARNESSES is %q, but must be absolute, as each package's tests run in its own folder", dir)
	}
	return filepath.Join(dir, "bin")
}

// Env returns the variables that point a launched harness at the server with a key. The
// harness is one that .ci/harnesses installs. Pi takes its model as anthropic/NAME.
func (s *Server) Env(harness, key string) map[string]string {
	switch harness {
	case "codex":
		return map[string]string{"OPENAI_BASE_URL": s.URL + "/v1", "OPENAI_API_KEY": key}
	case "copilot":
		// Offline, it needs no login, and sends nothing but these requests.
		return map[string]string{
			"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_TYPE": "anthropic", "COPILOT_PROVIDER_BASE_URL": s.URL, "COPILOT_PROVIDER_API_KEY": key,
		}
	case "gemini":
		return map[string]string{"GOOGLE_GEMINI_BASE_URL": s.URL, "GEMINI_API_KEY": key}
	case "deepseek":
		return map[string]string{"DEEPSEEK_BASE_URL": s.URL, "DEEPSEEK_API_KEY": key}
	default:
		return map[string]string{"ANTHROPIC_BASE_URL": s.URL, "ANTHROPIC_API_KEY": key}
	}
}
