package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"github.com/ebo/ebo/producers/internal/clock"
)

// choosePort gives the app a port that nothing listens on, and that no other lab on this machine has chosen.
func (a *App) choosePort() error {
	declared, err := url.Parse(a.config.App.URL)
	if err != nil {
		return err
	}
	a.Declared = &url.URL{Scheme: declared.Scheme, Host: declared.Host}
	a.Real = a.Declared
	if a.config.Alone && declared.Port() != "" && !accepts(declared) && a.reserve(declared.Port()) == nil {
		return nil
	}
	const tries = 20
	for range tries {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		if err := listener.Close(); err != nil {
			return err
		}
		// A process that another lane is just starting has a copy of the listener, until it has loaded its program.
		chosen := &url.URL{Scheme: declared.Scheme, Host: net.JoinHostPort(declared.Hostname(), port)}
		if !accepts(chosen) && a.reserve(port) == nil {
			a.Real = chosen
			return nil
		}
	}
	return fmt.Errorf("no free port was found for the app in %d tries", tries)
}

// reserve holds the UDP port of the same number until the app stops. That is a lock between processes, which leaves the TCP port to the app.
func (a *App) reserve(port string) error {
	lock, err := net.ListenPacket("udp", net.JoinHostPort("127.0.0.1", port))
	if err == nil {
		a.running.Go(func() {
			<-a.ctx.Done()
			_ = lock.Close()
		})
	}
	return err
}

func accepts(origin *url.URL) bool {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(origin.Hostname(), cmp.Or(origin.Port(), origin.Scheme)), 5*time.Second)
	return err == nil && conn.Close() == nil
}

// AwaitListening waits until something listens at an address.
func AwaitListening(ctx context.Context, address string, limit time.Duration) error {
	u, err := url.Parse(address)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(limit); !accepts(u); {
		if time.Now().After(deadline) || !clock.Pause(ctx, 50*time.Millisecond) {
			return fmt.Errorf("nothing has listened at %s for %v", u.Host, limit)
		}
	}
	return nil
}

// withRealPort replaces the declared port where a text gives it in an address on this machine, or is nothing but the port.
func (a *App) withRealPort(text string) string {
	port := a.Declared.Port()
	if port == "" {
		return text
	}
	if text == port {
		return a.Real.Port()
	}
	return regexp.MustCompile(`(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):`+port+`\b`).ReplaceAllString(text, "${1}:"+a.Real.Port())
}

// startWithRealPort replaces the declared port wherever it is a word of the start command, as in --port=3000.
func (a *App) startWithRealPort(command string) string {
	if a.Declared.Port() == "" {
		return command
	}
	return regexp.MustCompile(`(^|[\s=:"']|-p)`+a.Declared.Port()+`($|[\s/:;&"')])`).ReplaceAllString(command, "${1}"+a.Real.Port()+"${2}")
}

// awaitReady waits until the app answers. A start command that exits with 0 may have left the app running.
func (a *App) awaitReady(exit <-chan int, limit time.Duration) error {
	ctx, fail := context.WithCancelCause(a.ctx)
	defer fail(nil)
	go func() {
		if code := <-exit; code != 0 {
			a.exit.Store(int64(code))
			fail(fmt.Errorf("its start command exited with %d", code))
		}
	}()
	address := a.withRealPort(a.config.App.URL)
	if a.Declared.Port() == "" {
		address = a.Real.String()
	}
	err := awaitAnswer(ctx, address, limit)
	switch {
	case err == nil:
		return nil
	case a.Real != a.Declared && !accepts(a.Real):
		return a.failure("the app did not get ready on the port that it was given in PORT (one with a fixed port needs that free, and execution.concurrency: 1), as %v", err)
	default:
		return a.failure("the app did not get ready, as %v", err)
	}
}

// awaitAnswer waits until an address answers with anything but a server's error. It follows no redirect.
func awaitAnswer(ctx context.Context, address string, limit time.Duration) error {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	transport := &http.Transport{DisableKeepAlives: true}
	problem := errors.New("no answer")
	for {
		response, err := transport.RoundTrip(request.WithContext(waiting))
		switch {
		case err == nil && response.StatusCode < http.StatusInternalServerError:
			return response.Body.Close()
		case err == nil:
			problem = errors.Join(fmt.Errorf("status %d", response.StatusCode), response.Body.Close())
		case waiting.Err() == nil:
			problem = err
		}
		if !clock.Pause(waiting, 25*time.Millisecond) {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("%s did not answer within %v (%w)", address, limit, problem))
		}
	}
}
