package node

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/projectors"
)

// Version returns this program's version, as the Go toolchain recorded it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// buildID distinguishes this program from another build of ebo. The executable's size distinguishes builds that have no version.
var buildID = sync.OnceValue(func() string {
	var size int64
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			size = info.Size()
		}
	}
	return fmt.Sprint(Version(), " ", size, " ", projectors.Versions(harness.All()))
})
