package repository

import (
	"path"
	"regexp"
	"strings"
)

// remote is a repository's URL, without what differs between its spellings. The zero value stands for none.
type remote struct {
	// host is empty for a path on the same machine.
	host, path string
}

var (
	withScheme = regexp.MustCompile(`^[\w+]+://(?:[^/]*@)?([^/:]*)(?::\d*)?[:/](.+)$`)
	scpLike    = regexp.MustCompile(`^(?:[^/]*@)?([^/:]{2,}):(.+)$`)
	hostFirst  = regexp.MustCompile(`^([\w-]+(?:\.[\w-]+)+)/(.+)$`)
	// hostPrefix and transportPart match what some hosts add to a URL for one transport only.
	hostPrefix    = regexp.MustCompile(`^(?:www|ssh|altssh)\.(.+\..+)`)
	transportPart = regexp.MustCompile(`^/(?:v3|scm)(/.+/.+)|/_git(/.+)`)
)

func parseRemote(url string) remote {
	url = strings.TrimSpace(url)
	if url == "" {
		return remote{}
	}
	for _, form := range []*regexp.Regexp{withScheme, scpLike, hostFirst} {
		m := form.FindStringSubmatch(url)
		if m == nil {
			continue
		}
		if m[1] == "" {
			return remote{path: trimPath(m[2])}
		}
		name := transportPart.ReplaceAllString(trimPath(m[2]), "$1$2")
		return remote{hostPrefix.ReplaceAllString(strings.ToLower(m[1]), "$1"), name[1:]}
	}
	if strings.HasPrefix(url, "/") {
		return remote{path: trimPath(url)}
	}
	return remote{}
}

func trimPath(name string) string {
	return path.Clean(strings.TrimSuffix(path.Clean("/"+name), ".git"))
}

func (r remote) url() string {
	if r.host == "" {
		return r.path
	}
	return r.host + ":" + r.path
}

// key is the same for all spellings. The usual hosts ignore letter case.
func (r remote) key() string { return strings.ToLower(r.url()) }

var aliasHost = regexp.MustCompile(`^[^.]+$|\.[a-z]+[-_][^.]+$`)

// hasAlias reports whether the host is a name from someone's SSH configuration, such as "work" or "example.com-work".
func (r remote) hasAlias() bool { return aliasHost.MatchString(r.host) }

var punctuation = strings.NewReplacer("-", "", "_", "", ".", "")

// baseName returns the last component of a path, without what differs between spellings of one name.
func baseName(name string) string { return punctuation.Replace(strings.ToLower(path.Base(name))) }
