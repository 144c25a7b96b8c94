package atlas

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// screenshots are the sources of an attempt that are images, in the order of their paths.
type screenshots []contracts.Source

// loadScreenshots returns none to an analyst, to whom the node sends no image.
func (pc *pageContext) loadScreenshots(attempt string) (screenshots, error) {
	if pc.Masked() {
		return nil, nil
	}
	sources, err := streams.All(pc.ctx, pc.conn, query.Sources, query.SourcesRequest{Attempt: attempt})
	return slices.DeleteFunc(sources, func(s contracts.Source) bool { return !s.IsImage() || s.Bytes == 0 }), err
}

// Masked reports whether the Atlas is connected as an analyst.
func (pc *pageContext) Masked() bool { return streams.GetsMasked(pc.conn) }

// urlOf returns the URL of the screenshot that an event names, or "" if the log does not have it.
func (all screenshots) urlOf(e *contracts.Event) string {
	if e.Screenshot == "" {
		return ""
	}
	end := "/" + path.Clean(e.Screenshot)
	for _, s := range slices.Backward(all) {
		if strings.HasSuffix(strings.ReplaceAll(s.Path, `\`, "/"), end) {
			return screenshotURL(s)
		}
	}
	return ""
}

// screenshotURL has the size in it, so that a page loads an image again if more of it has arrived.
func screenshotURL(s contracts.Source) string {
	return fmt.Sprintf("/screenshots/%s?generation=%d&bytes=%d", s.ID, s.Generation, s.Bytes)
}

// serveScreenshot sends a source as an image, if its bytes are a PNG or a JPEG. Its name has no say.
func (a *Atlas) serveScreenshot(w http.ResponseWriter, r *http.Request) {
	pc := a.newPageContext(w, r)
	if err := pc.prepare(); err != nil {
		a.writeError(w, r, err)
		return
	}
	if pc.Masked() {
		a.writeProblem(w, r, http.StatusForbidden, "an analyst sees no screenshot, since a credential in it cannot be masked")
		return
	}
	generation, _ := strconv.ParseUint(pc.Param("generation"), 10, 31) // without one, it is the newest
	image := &download{w: w}
	err := image.sendImage(pc, query.NativeRequest{ID: r.PathValue("source"), Generation: int(generation)})
	if err != nil {
		a.failDownload(image, r, err)
	}
}

// sendImage sends the bytes for a browser to show, and not as a file.
func (d *download) sendImage(pc *pageContext, request query.NativeRequest) error {
	for chunk, err := range streams.Ask(pc.ctx, pc.conn, query.Native, request) {
		if err != nil {
			return err
		}
		if !d.started {
			mediaType := contracts.ImageType(chunk)
			if mediaType == "" {
				break
			}
			d.w.Header().Set("Content-Type", mediaType)
			d.started = true
		}
		if _, err := d.Write(chunk); err != nil {
			return err
		}
	}
	if !d.started {
		return contracts.Missingf("the source is neither a PNG nor a JPEG")
	}
	return nil
}
