package node

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ebo/ebo/contracts"
)

// A query without a handler compiles, and then looks to a command like a node that is away.
func TestEveryQueryHasAHandler(t *testing.T) {
	t.Parallel()
	n := startNode(t, Folder(t.TempDir()))
	defer n.stop()
	files, err := filepath.Glob(filepath.Join("..", "..", "..", "contracts", "query", "*.go"))
	check(t, err)
	declaration := regexp.MustCompile(`contracts\.(Query|Admin)Subjects \+ "(.+)"`)
	roots := map[string]string{"Query": contracts.QuerySubjects, "Admin": contracts.AdminSubjects}
	asked := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		check(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			asked++
			subject := roots[match[1]] + match[2]
			// The service refuses a request that is not JSON, so no handler runs.
			if _, err := n.log.Conn().RequestWithContext(t.Context(), subject, []byte("?")); err != nil {
				t.Errorf(`%s: %v; see "A query" in docs/extending.md`, subject, err)
			}
		}
	}
	if asked == 0 {
		t.Error("found no query")
	}
}
