package atlas

import (
	"mime"
	"net/http"
)

// download sends what is written to it as a file that no browser will interpret.
type download struct {
	w       http.ResponseWriter
	name    string
	started bool
}

func (d *download) Write(data []byte) (int, error) {
	if !d.started {
		d.w.Header().Set("Content-Type", "application/octet-stream")
		d.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.name}))
		d.started = true
	}
	return d.w.Write(data)
}

func (a *Atlas) failDownload(d *download, r *http.Request, err error) {
	if d.started {
		panic(http.ErrAbortHandler) // so that the client does not take a partial download for a complete one
	}
	a.writeError(d.w, r, err)
}
