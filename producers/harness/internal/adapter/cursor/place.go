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

// place is what a transcript's path says of it:
// <slug>/agent-transcripts/<session>/<session>.jsonl, with subagents in
// <parent>/subagents/<session>.jsonl.
type place struct {
	slug, session, parent string
}

func placeOf(file string) (p place) {
	dir, name := path.Split(file)
	name, _, _ = strings.Cut(name, ".")
	if project, _, ok := strings.Cut(dir, "/agent-transcripts/"); ok {
		p.slug = path.Base(project)
	}
	// A file that was taken elsewhere and renamed is known by its content.
	if p.slug != "" || uuid.MatchString(name) {
		p.session = name
		if parent, ok := strings.CutSuffix(dir, "/subagents/"); ok {
			p.parent = path.Base(parent)
		}
	}
	return p
}

// workspaceOf returns the workspace if the file lies in it. The slug alone does not
// give it, as a dash there stands for any separator.
func (p place) workspaceOf(file string) string {
	const longestPath = 4096
	if p.slug == "" || len(file) > longestPath {
		return ""
	}
	for end := len(file); end > 0; end = strings.LastIndexAny(file[:end], `/\`) {
		if strings.EqualFold(strings.Trim(separators.ReplaceAllString(file[:end], "-"), "-"), p.slug) {
			return strings.TrimRight(file[:end], `/\`)
		}
	}
	return ""
}
