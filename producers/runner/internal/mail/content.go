package mail

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	linkPattern = regexp.MustCompile(`https?://[^\s"'<>]*[^\s"'<>.,;:!?)\]]`)
	tagPattern  = regexp.MustCompile(`(?is)<(style|script|head)\b.*?</(style|script|head)>|<[^>]*>`)
	// codePattern matches a word of 4 to 8 digits, or of 6 to 8 capitals and digits.
	codePattern = regexp.MustCompile(`\b(\d{4,8}|[A-Z\d]{6,8})\b`)
	yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)
)

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func (m *message) findLinksAndCodes() {
	m.links = distinct(linkPattern.FindAllString(m.text+"\n"+html.UnescapeString(m.html), -1))
	words := strings.Join([]string{m.subject, m.text, html.UnescapeString(tagPattern.ReplaceAllString(m.html, " "))}, "\n")
	codes := codePattern.FindAllString(linkPattern.ReplaceAllString(words, " "), -1)
	m.codes = distinct(slices.DeleteFunc(codes, func(code string) bool { return !hasDigit(code) || yearPattern.MatchString(code) }))
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	texts = slices.Compact(texts)
	return texts[:min(len(texts), maxDigests)]
}

// secrets returns the parts of the mail's links that look like tokens, and its codes.
func (m *message) secrets() (found []string) {
	for _, link := range m.links {
		u, err := url.Parse(link)
		if err != nil {
			continue
		}
		for _, part := range strings.FieldsFunc(u.RequestURI()+"#"+u.EscapedFragment(), func(r rune) bool { return strings.ContainsRune("/?&=#", r) }) {
			if len(part) >= 20 || len(part) >= 6 && hasDigit(part) {
				found = append(found, part)
			}
		}
	}
	return append(found, m.codes...)
}
