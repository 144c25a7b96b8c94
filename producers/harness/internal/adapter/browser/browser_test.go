package browser

import (
	"testing"

	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }
