package subject

import (
	"context"
	"os/exec"
	"sync"
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

func TestNothingListensAtAPortThatIsChosenWhileProcessesStart(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var starting sync.WaitGroup
	defer starting.Wait()
	defer stop()
	for range 4 {
		starting.Go(func() {
			for ctx.Err() == nil {
				_ = exec.CommandContext(ctx, "sh", "-c", ":").Run()
			}
		})
	}
	for range 500 {
		a := &App{config: Config{App: &study.App{URL: "http://127.0.0.1:3000"}}}
		a.ctx, a.stop = context.WithCancel(ctx)
		if err := a.choosePort(); err != nil {
			t.Fatal(err)
		}
		listens := accepts(a.Real)
		a.Stop()
		if listens {
			t.Fatalf("something listens at %s", a.Real.Host)
		}
	}
}
