package backend

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
)

const testKey = "key-for-the-test-server"

var testRequest = &Request{Question: contracts.Question{Model: "m", Evidence: "the evidence"}}

// TestMain replaces the developer's environment. It also starts a proxy, as Go reads that variable only once.
// No request to a loopback address goes through a proxy.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "the proxy got "+r.RequestURI, http.StatusBadRequest)
	}))
	defer proxy.Close()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "OPENAI_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{"ANTHROPIC_API_KEY": testKey, "OPENAI_API_KEY": testKey, "HTTP_PROXY": proxy.URL} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func open(t *testing.T, name, baseURL string) *Backend {
	t.Helper()
	b, err := Open(Settings{Backend: name, Model: "m", BaseURL: baseURL, Timeout: 10 * time.Second}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func ask(t *testing.T, name, baseURL string) Answer {
	t.Helper()
	answer, err := open(t, name, baseURL).Ask(t.Context(), testRequest)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheDefaultServersAreTheProviders(t *testing.T) {
	for name, want := range map[string]string{Anthropic: "https://api.anthropic.com/v1/messages", OpenAI: "https://api.openai.com/v1/chat/completions"} {
		if got := open(t, name, "").api.URL.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARequestHasItsURLAndHeaders(t *testing.T) {
	type pairs = map[string]string
	for _, c := range []struct {
		backend, base, wantURI string
		env, wantHeader        pairs
	}{
		{Anthropic, "", "/v1/messages", nil, pairs{"x-api-key": testKey, "anthropic-version": "2023-06-01", "Authorization": ""}},
		{
			Anthropic, "/gateway/?team=a", "/gateway/v1/messages?team=a",
			pairs{"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": "token"}, pairs{"x-api-key": "", "Authorization": "Bearer token"},
		},
		{
			OpenAI, "/openai/deployments/d?api-version=2024-10-21", "/openai/deployments/d/chat/completions?api-version=2024-10-21",
			pairs{"OPENAI_ORG_ID": "org", "OPENAI_PROJECT_ID": "project"},
			pairs{"Authorization": "Bearer " + testKey, "OpenAI-Organization": "org", "OpenAI-Project": "project"},
		},
		{OpenAI, "/v1/", "/v1/chat/completions", pairs{"OPENAI_API_KEY": ""}, pairs{"Authorization": "", "User-Agent": "ebo", "Content-Type": "application/json"}},
	} {
		t.Run(c.wantURI, func(t *testing.T) {
			server := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodPost || r.RequestURI != c.wantURI {
					t.Errorf("got %s %s", r.Method, r.RequestURI)
				}
				for name, want := range c.wantHeader {
					if got := r.Header.Get(name); got != want {
						t.Errorf("%s is %q, want %q", name, got, want)
					}
				}
				fmt.Fprint(w, goodBody)
			})
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			t.Setenv(strings.ToUpper(c.backend)+"_BASE_URL", server+c.base)
			if answer := ask(t, c.backend, ""); answer.Text != "fine" {
				t.Errorf("got %+v", answer)
			}
		})
	}
}

func TestTheEnvironmentsProxyIsUsed(t *testing.T) {
	answer := ask(t, OpenAI, "http://model.localhost/v1")
	if !strings.Contains(answer.Problem, "the proxy got http://model.localhost/v1/chat/completions") {
		t.Errorf("got %+v", answer)
	}
}

func TestARedirectIsFollowedOnlyOnTheSameServer(t *testing.T) {
	var reachedOther atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { reachedOther.Store(true) })
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch first, _, _ := strings.Cut(r.URL.Path[1:], "/"); first {
		case "away":
			http.Redirect(w, r, other+"/there?key="+testKey, http.StatusTemporaryRedirect)
		case "loop":
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		case "moved":
			http.Redirect(w, r, "/here", http.StatusPermanentRedirect)
		default:
			fmt.Fprint(w, goodBody)
		}
	})
	for _, name := range []string{Anthropic, OpenAI} {
		away := ask(t, name, server+"/away")
		if reachedOther.Load() || away.Failure != contracts.FailureSetup || !strings.Contains(away.Problem, "redirects to "+other+"/there,") {
			t.Errorf("%s, sent to another server: %+v", name, away)
		}
		if loop := ask(t, name, server+"/loop"); loop.Failure != contracts.FailureSetup {
			t.Errorf("%s, in a loop: %+v", name, loop)
		}
		if moved := ask(t, name, server+"/moved"); moved.Text != "fine" {
			t.Errorf("%s, on the same server: %+v", name, moved)
		}
	}
}

func TestNoErrorShowsACredential(t *testing.T) {
	const user, password, queryKey = "user-as-a-key", "url-password", "key-in-the-query"
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, sent, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintln(r.RequestURI, r.FormValue("key"), r.Header.Get("X-Api-Key"), sent), http.StatusUnauthorized)
	})
	// The client does not trust this server's certificate, and names the URL in its error.
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for server, want := range map[string]string{echo: "status 401: /v1/messages?[secret] [secret] [secret] [secret]", untrusted.URL: "certificate"} {
		base := strings.Replace(server, "://", "://"+user+":"+password+"@", 1) + "?key=" + queryKey
		answer := ask(t, Anthropic, base)
		for _, credential := range []string{testKey, user, password, queryKey} {
			if strings.Contains(answer.Problem+answer.Text, credential) || !strings.Contains(answer.Problem, want) {
				t.Errorf("want %q and not %q in %+v", want, credential, answer)
			}
		}
	}
}
