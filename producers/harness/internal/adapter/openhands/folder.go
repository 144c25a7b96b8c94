package openhands

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

var (
	eventFile = regexp.MustCompile(`(^|/)event-\d{5,}-[^/]+\.json(\.gz|\.zstd?)?$`)
	stateFile = regexp.MustCompile(`(^|/)(base_state|meta)\.json(\.gz|\.zstd?)?$`)
	// V0 keeps each event in a file, and again in pages of 25.
	v0File = regexp.MustCompile(`/(events/\d+|event_cache/\d+-\d+)\.json(\.gz|\.zstd?)?$`)
	uuid   = regexp.MustCompile(`^([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})$`)
)

// conversationOf returns the session whose folder holds a file. It returns the zero session if the file is not part of
// such a folder.
func conversationOf(file string) contracts.Session {
	if !eventFile.MatchString(file) && !stateFile.MatchString(file) && !v0File.MatchString(file) {
		return contracts.Session{}
	}
	dir := path.Dir(file)
	for _, inner := range []string{"events", "event_cache", "event_service"} {
		if path.Base(dir) == inner {
			dir = path.Dir(dir)
		}
	}
	session := contracts.Session{ID: folderID(dir), Channel: channelFolder}
	if above := path.Dir(dir); path.Base(above) == "subagents" {
		session.Parent = folderID(path.Dir(above))
	}
	return session
}

// folderID returns the conversation's id, which OpenHands uses as the folder's name. Any other name may recur, as in
// one/task-7 and two/task-7, so a hash of the path is added to it.
func folderID(dir string) string {
	name := path.Base(dir)
	return cmp.Or(conversationID(name), fmt.Sprintf("%s-%08x", name, uint32(xxhash.Sum64String(dir))))
}

// conversationID returns the id in its canonical form with hyphens, or "" if the text is not an id.
func conversationID(text string) string {
	if parts := uuid.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		return strings.Join(parts[1:], "-")
	}
	return ""
}
