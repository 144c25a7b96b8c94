package contracts

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// ImageHeadSize is how many of a file's first bytes [ImageType] needs.
const ImageHeadSize = 8

// ImageType returns the media type of a PNG or a JPEG by its first bytes, and "" for any other file.
func ImageType(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x89PNG\r\n\x1a\n")):
		return "image/png"
	case bytes.HasPrefix(head, []byte("\xff\xd8\xff")):
		return "image/jpeg"
	}
	return ""
}

// IsImage reports whether the source is named like a PNG or a JPEG, and was stored unread.
func (s Source) IsImage() bool {
	return s.Records == Records{} && slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(path.Ext(s.Path)))
}
