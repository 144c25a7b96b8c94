package cursor

import (
	"path"
	"regexp"
	"strings"
)

var (
	uuid       = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	separators = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// pathInfo holds the parts of a transcript's path. The path is <slug>/agent-transcripts/<session>/<session>.jsonl, and for
// a subagent it ends in <parent>/subagents/<session>.jsonl.
type pathInfo struct {
	slug, session, parent string
}

func parsePath(file string) (p pathInfo) {
	dir, name := path.Split(file)
	name, _, _ = strings.Cut(name, ".")
	if project, _, ok := strings.Cut(dir, "/agent-transcripts/"); ok {
		p.slug = path.Base(project)
	}
	// A file that was moved and renamed gets no session here, and is identified by its content.
	if p.slug != "" || uuid.MatchString(name) {
		p.session = name
		if parent, ok := strings.CutSuffix(dir, "/subagents/"); ok {
			p.parent = path.Base(parent)
		}
	}
	return p
}

// workspaceOf returns the workspace folder if the file is inside it. The slug alone is not enough to find the folder,
// because a dash in it stands for any separator.
func (p pathInfo) workspaceOf(file string) string {
	const longestPath = 4096
	if p.slug == "" || len(file) > longestPath {
		return ""
	}
	for end := len(file); end > 0; end = strings.LastIndexAny(file[:end], `/\`) {
		slug := strings.Trim(separators.ReplaceAllString(file[:end], "-"), "-")
		if strings.EqualFold(slug, p.slug) {
			return strings.TrimRight(file[:end], `/\`)
		}
	}
	return ""
}
