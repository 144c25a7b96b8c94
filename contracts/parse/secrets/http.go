package secrets

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxUserInfo bounds the length of a user:password.
const maxUserInfo = 512

var (
	authorityChars     = ascii.SetOf(ascii.Alphanumerics + "_-.+=~!$%^&*():@{}#")
	authSchemes        = wordsOf("bearer basic token apikey api-key bot key oauth")
	sessionCookieNames = wordsOf("session sessionid sid phpsessid jsessionid auth token")
)

// matchURL finds the password in scheme://user:password@host.
func matchURL(text string, _, from int) span {
	s := ascii.Window(text, from, maxUserInfo)
	s = s[:authorityChars.End(s, 0)]
	host := strings.LastIndexByte(s, '@')
	if host < 0 {
		return span{}
	}
	return matchUserPassword(text, from, from+host, "url-password")
}

// matchUserPassword finds the password in text[from:to], which holds user:password.
func matchUserPassword(text string, from, to int, kind string) span {
	user, password, _ := strings.Cut(text[from:to], ":")
	if password == user || !isPassword(password, true) {
		return span{}
	}
	start := to - len(password)
	return span{start, to, cmp.Or(formatAt(text, start), kind)}
}

// matchAuthorization reads the value of an Authorization header from text[i] on.
func matchAuthorization(text string, i int) span {
	s := ascii.Window(text, i, 32)
	rest := strings.TrimLeft(s, "\\\"'`[")
	n := authSchemes.longestPrefix(rest)
	if ascii.At(rest, n) != ' ' {
		n = 0
	}
	v := valueAt(text, i+len(s)-len(rest)+blank.End(rest, n))
	basic := n > 0 && hasPrefixFold(rest, "basic")
	if basic && !isBasicCredentials(v.text) || !basic && (!isKey(v.text) || v.isCode()) {
		return span{}
	}
	return v.span(text, "authorization")
}

func isBasicCredentials(encoded string) bool {
	var in, out [maxInspected]byte
	n := copy(in[:], strings.TrimRight(encoded, "="))
	n, err := base64.RawStdEncoding.Decode(out[:], in[:n])
	colon := bytes.IndexByte(out[:n], ':')
	if err != nil || colon < 0 {
		return false
	}
	// Some services take a key as the user, with no password.
	password := string(out[colon+1 : n])
	return len(password) >= 7 && !isCommonPhrase(password) || colon >= 16
}

// matchBearer finds a bearer token away from its header's name.
func matchBearer(text string, _, end int) span {
	if v := valueAt(text, end); isKey(v.text) && !v.isCode() {
		return v.span(text, "authorization")
	}
	return span{}
}

// matchCookie finds the first session cookie of a Cookie or Set-Cookie header.
func matchCookie(text string, _, i int) span {
	for cookie := range strings.SplitSeq(lineWindow(text, i, 256), ";") {
		if name, _, ok := strings.Cut(cookie, "="); ok && sessionCookieNames.has(name[strings.LastIndexAny(name, " ._-")+1:]) {
			if v := valueAt(text, i+len(name)+1); isKey(v.text) {
				return v.span(text, "session-cookie")
			}
		}
		i += len(cookie) + 1
	}
	return span{}
}
