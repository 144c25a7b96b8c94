package subject

import (
	"context"
	"net/url"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

func TestOnlyTheDeclaredPortIsReplaced(t *testing.T) {
	a := &App{Declared: &url.URL{Host: "localhost:3000"}, Real: &url.URL{Host: "localhost:41"}}
	if got := a.startWithRealPort("PORT=3000 serve -p3000 --port 3000 --size 30000 -l 0.0.0.0:3000 v3000.js"); got != "PORT=41 serve -p41 --port 41 --size 30000 -l 0.0.0.0:41 v3000.js" {
		t.Error(got)
	}
	if got := a.withRealPort("seed 3000 rows at http://127.0.0.1:3000/, localhost:30001 and db:3000"); got != "seed 3000 rows at http://127.0.0.1:41/, localhost:30001 and db:3000" {
		t.Error(got)
	}
}

func TestAnAppThatDoesNotStartSaysWhy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	before := func(commands ...string) (all []study.AppCommand) {
		for _, command := range commands {
			all = append(all, study.AppCommand{Name: "step", Command: command, Seconds: 60})
		}
		return all
	}
	for want, serve := range map[string]study.Serve{
		"command step exited with 3: error: no luck": {Before: before("echo early", "echo error: no luck; echo see the docs; exit 3")},
		"command step did not end within 10ms":       {Before: []study.AppCommand{{Name: "step", Command: "sleep 600", Seconds: 0.01}}},
		"did not answer within 10ms":                 {Start: "sleep 600", ReadySeconds: 0.01},
		// What an earlier command has left running is still there.
		"start command exited with 4: alive": {Before: before("sleep 600 & echo $! >pid"), Start: "kill -0 $(cat pid) && echo alive; exit 4", ReadySeconds: 60},
	} {
		app, err := Start(t.Context(), Config{App: &study.App{URL: "http://127.0.0.1:3000/", Serve: &serve}, Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}})
		app.Stop()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTwoAppsNeverGetOnePort(t *testing.T) {
	// Neither listens yet, as while they are being built. The first has a free port, which the second declares too.
	choose := func(address string) *App {
		a := &App{config: Config{App: &study.App{URL: address}, Alone: true}}
		a.ctx, a.stop = context.WithCancel(t.Context())
		if err := a.choosePort(); err != nil {
			t.Fatal(err)
		}
		return a
	}
	first := choose("http://127.0.0.1/")
	second := choose(first.Real.String())
	first.Stop()
	second.Stop()
	third := choose(first.Real.String())
	third.Stop()
	if second.Real.Host == first.Real.Host || third.Real.Host != first.Real.Host {
		t.Errorf("they got %s and %s, and after both had stopped %s", first.Real, second.Real, third.Real)
	}
}
