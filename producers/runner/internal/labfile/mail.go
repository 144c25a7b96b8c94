package labfile

import (
	"cmp"
	"fmt"
	"net/mail"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

const defaultInboxPort = 8025

func (r *reader) readMail() {
	e, faults := r.Comms.Email, r.faults.In("comms.email")
	if e == nil {
		return
	}
	for field, provider := range map[string]string{"connection": e.Connection, "provider": e.Provider, "kind": strings.TrimPrefix(e.Kind, "fake")} {
		if provider != "" {
			faults.Add(field, "ebo uses no real mail provider (%s); it catches the app's mail on this machine, with kind: fake", provider)
			return
		}
	}
	m := &study.Mail{APIEnv: e.InjectEnv, InboxPort: cmp.Or(e.Port, defaultInboxPort), LinkOrigin: strings.TrimSuffix(e.LinkOrigin, "/")}
	if s := e.SMTP; s != nil {
		m.HostEnv, m.PortEnv, m.UserEnv, m.PasswordEnv = s.HostEnv, s.PortEnv, s.UserEnv, s.PasswordEnv
	}
	switch {
	case e.SMTP != nil && (m.HostEnv == "" || m.PortEnv == ""):
		faults.Add("smtp", "needs hostEnv and portEnv: the variables in which the app reads its SMTP server")
	case e.SMTP == nil && m.APIEnv == "" && e.External == nil:
		faults.Add("", "needs injectEnv, the variable in which the app reads its mail API's address, or smtp")
	}
	for field, name := range map[string]string{
		"injectEnv": m.APIEnv, "smtp.hostEnv": m.HostEnv, "smtp.portEnv": m.PortEnv, "smtp.userEnv": m.UserEnv, "smtp.passwordEnv": m.PasswordEnv,
	} {
		if name != "" {
			studyfile.CheckVariable(faults, field, name)
		}
	}
	if m.InboxPort < 1 || m.InboxPort > 65535 || r.isAppPort(m.InboxPort) {
		faults.Add("port", "is where a lane finds its inbox; it must be a port, and not the app's")
	}
	if origin := parseWebURL(m.LinkOrigin); m.LinkOrigin != "" && (origin == nil || origin.Path != "") {
		faults.Add("linkOrigin", "must be an origin, such as https://app.example.test")
	}
	r.lab.Mail = m
	r.readRecipients(e)
}

func (r *reader) isAppPort(port int) bool {
	u := parseWebURL(r.Subject.Serve.URL)
	return u != nil && u.Port() == strconv.Itoa(port)
}

func (r *reader) readRecipients(e *email) {
	const field = "comms.email.recipients"
	lanes := r.lab.Lanes
	var ids, without []string
	for i := range lanes {
		ids = append(ids, lanes[i].ID)
		if e.Recipients == nil {
			lanes[i].Address = strings.ToLower(lanes[i].ID) + "@example.test"
		}
	}
	for i, recipient := range e.Recipients {
		faults, at := r.faults.In("%s[%d]", field, i), slices.Index(ids, recipient.Lane)
		if at < 0 {
			faults.Add("lane", "must be one of %s", strings.Join(ids, ", "))
			continue
		}
		lanes[at].Address = recipient.Address
		if parsed, err := mail.ParseAddress(recipient.Address); recipient.Address != "" && (err != nil || parsed.Address != recipient.Address) {
			faults.Add("address", "must be an address such as ada@example.test")
		}
	}
	for _, l := range lanes {
		if l.Address == "" {
			without = append(without, l.ID)
		}
	}
	if len(without) == len(lanes) {
		r.faults.Add(field, "gives no lane an address; leave it out, and each gets one")
	} else if without != nil {
		r.faults.Warn(field, "these lanes have no address, and so no inbox: %s", strings.Join(without, ", "))
	}
}

func (r *reader) describeInbox(l *study.Lane) string {
	if l.Address == "" {
		return ""
	}
	return fmt.Sprintf("Your mail address is %s. Enter exactly that where the app asks for one. Your inbox is at http://127.0.0.1:%d/inbox. "+
		"A mail can take a moment to arrive, so wait for it.", l.Address, r.lab.Mail.InboxPort)
}
