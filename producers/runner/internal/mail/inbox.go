package mail

import (
	_ "embed"
	"html"
	"html/template"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed inbox.html
var inboxHTML string

var inboxPage = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(inboxHTML)) })

type listed struct {
	Number        int
	From, Subject string
}

type shown struct {
	listed
	Body template.HTML
}

// Inbox returns the pages that show the mail to one address: /inbox/N shows one mail, /inbox/latest the newest, and any other path
// lists them. The links go through rewrite.
func (c *Catch) Inbox(address string, rewrite *strings.Replacer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		messages := c.messagesTo(address)
		data := struct {
			Address string
			Mails   []listed
			Mail    *shown
		}{Address: address}
		for i, m := range slices.Backward(messages) {
			entry := listed{i + 1, m.from, m.subject}
			data.Mails = append(data.Mails, entry)
			if wanted := path.Base(r.URL.Path); wanted == strconv.Itoa(entry.Number) || wanted == "latest" && entry.Number == len(messages) {
				// Like a mail program, this shows the mail's own markup. The policy below keeps it from running anything.
				data.Mail = &shown{entry, template.HTML(rewrite.Replace(m.body()))}
			}
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data: http: https:; form-action 'none'")
		w.Header().Set("Cache-Control", "no-store")
		_ = inboxPage().Execute(w, data)
	})
}

// body returns the mail as HTML, with links that can be clicked.
func (m *message) body() string {
	if m.html != "" {
		return m.html
	}
	var page strings.Builder
	page.WriteString(`<div style="white-space: pre-wrap">`)
	end := 0
	for _, at := range linkPattern.FindAllStringIndex(m.text, -1) {
		link := html.EscapeString(m.text[at[0]:at[1]])
		page.WriteString(html.EscapeString(m.text[end:at[0]]) + `<a href="` + link + `">` + link + "</a>")
		end = at[1]
	}
	return page.String() + html.EscapeString(m.text[end:]) + "</div>"
}
