package mail

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/smtp"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/study"
)

const link = "https://app.example.test/verify/a1b2c3d4?next=home&sig=0f0f0f0f"

func start(t *testing.T) (*Catch, map[string]string) {
	c, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c, c.Env(&study.Mail{APIEnv: "API", HostEnv: "HOST", PortEnv: "PORT"})
}

func show(c *Catch, address, path string) string {
	w := httptest.NewRecorder()
	c.Inbox(address, strings.NewReplacer("https://app.example.test", "http://127.0.0.1:1")).ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w.Body.String()
}

func expectDelivered(t *testing.T, c *Catch) {
	t.Helper()
	const rewritten = `href="http://127.0.0.1:1/verify/a1b2c3d4?next=home&amp;sig=0f0f0f0f"`
	if page := show(c, "ada@example.test", "/inbox/latest"); !strings.Contains(page, rewritten) || !strings.Contains(page, "Grüße &lt;b&gt;") {
		t.Errorf("the mail is shown as\n%s", page)
	}
	if list, other := show(c, "ada@example.test", "/"), show(c, "bo@example.test", "/inbox/1"); !strings.Contains(list, `"/inbox/1"`) || !strings.Contains(other, "No mail yet") {
		t.Errorf("the inboxes are\n%s\n%s", list, other)
	}
	digests := c.Digests("ada@example.test")
	if len(digests) != 1 || fmt.Sprint(digests[0].Links) != "["+digest(link)+"]" || digests[0].Codes != 1 {
		t.Errorf("%+v", digests)
	}
	if got := c.Redact("With 482913 at " + link + " in 2026"); got != "With REDACTED at https://app.example.test/verify/REDACTED?next=home&sig=REDACTED in 2026" {
		t.Error(got)
	}
}

func TestMailIsCaughtBySMTP(t *testing.T) {
	const head = "Subject: =?iso-8859-1?q?Gr=FC=DFe_<b>?=\r\n"
	for name, message := range map[string]string{
		"plain": head + "\r\nOpen " + link + ". Or enter 482913, in 2026.",
		"multipart": head + "Content-Type: multipart/mixed; boundary=B\r\n\r\n--B\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n" +
			"<style>p{color:#123456}</style><a href=3D\"https://app.example.test/verify/a1b2=\r\nc3d4?next=3Dhome&amp;sig=3D0f0f0f0f\">Go</a> 482913\r\n" +
			"--B\r\nContent-Type: text/plain\r\nContent-Disposition: attachment\r\n\r\n777777\r\n--B--",
	} {
		t.Run(name, func(t *testing.T) {
			c, env := start(t)
			auth := smtp.PlainAuth("", "any", "any", env["HOST"])
			if err := smtp.SendMail(env["HOST"]+":"+env["PORT"], auth, "app@example.test", []string{"Ada@Example.test"}, []byte(message)); err != nil {
				t.Fatal(err)
			}
			expectDelivered(t, c)
		})
	}
}

func post(t *testing.T, url, body string) int {
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	return response.StatusCode
}

func TestMailIsCaughtFromEachProvidersClient(t *testing.T) {
	fill := strings.NewReplacer("SUBJECT", `"Grüße <b>"`, "BODY", `"`+link+` 482913"`)
	for path, body := range map[string]string{
		"/emails":       `{"from":"App <app@example.test>","to":["Ada <ada@example.test>"],"cc":null,"subject":SUBJECT,"text":BODY}`,
		"/emails/batch": `[{"from":"app@example.test","to":"x@example.test","bcc":"ada@example.test","subject":SUBJECT,"text":BODY}]`,
		"/email":        `{"From":"app@example.test","To":"x@example.test, ada@example.test","Subject":SUBJECT,"TextBody":BODY}`,
		"/v3/mail/send": `{"from":{"email":"app@example.test"},"personalizations":[{"to":[{"email":"ada@example.test"}],"subject":SUBJECT}],"content":[{"type":"text/plain","value":BODY}]}`,
	} {
		t.Run(path, func(t *testing.T) {
			c, env := start(t)
			if status := post(t, env["API"]+path, fill.Replace(body)); status/100 != 2 {
				t.Fatal(status)
			}
			expectDelivered(t, c)
		})
	}
}

func TestWhatIsNoMailIsRefused(t *testing.T) {
	c, env := start(t)
	for _, body := range []string{"", "to=a", "[]", "null", `{"subject":"s"}`, `{"to":7}`, `{"to":"not an address"}`} {
		if status := post(t, env["API"]+"/v3/mail/send", body); status != http.StatusUnprocessableEntity || c.Count() > 0 {
			t.Errorf("%q got %d", body, status)
		}
	}
}

// FuzzMail reads each input both as a MIME message and as a request to a provider.
func FuzzMail(f *testing.F) {
	f.Add("Subject: =?iso-8859-1?q?Gr=FC=DFe?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/html\r\n" +
		"Content-Transfer-Encoding: quoted-printable\r\n\r\n<a href=3D\"" + link + "\">482913</a>\r\n--b--\r\n")
	f.Add(`[{"personalizations":[{"to":[{"email":"ada@example.test"}]}],"content":[{"type":"text/plain","value":"482913 ` + link + `"}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		mails, _, err := readMails(strings.NewReader(text))
		if err == nil && (len(mails) == 0 || len(mails[0].to) == 0) {
			t.Error("a request without a recipient is taken")
		}
		if m := new(message); m.read(strings.NewReader(text)) == nil {
			mails = append(mails, m)
		}
		for _, m := range mails {
			m.findLinksAndCodes()
			for _, link := range m.links {
				if !strings.HasPrefix(link, "http") || strings.ContainsAny(link, "\"'<> \n") {
					t.Errorf("the link %q could break out of a page's markup", link)
				}
			}
			for _, secret := range m.secrets() {
				if len(secret) < 4 {
					t.Errorf("%q would be redacted from every text", secret)
				}
			}
		}
	})
}
