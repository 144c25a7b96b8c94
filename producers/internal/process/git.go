package process

import (
	"os"
	"slices"
	"strings"
)

// GitEnv returns this process's environment without the variables that git sets for its hooks,
// which would point another run of git at the hook's repository.
func GitEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
	})
}
