package atlas

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/streams"
)

var errAnalyst = errors.New("an analyst cannot open what a check wrote, because credentials are not masked in it")

// gateFilePage is an output or an artifact of a gate's check.
type gateFilePage struct {
	Run   string            `json:"runId"`
	Check string            `json:"check"`
	File  verification.File `json:"file"`
	// Text is the file, or its start if Truncated is set. It is nil if the file is not text.
	Text      *string `json:"text"`
	Truncated bool    `json:"cut"`
}

// gateFileName returns an artifact's path, or what the output is called.
func gateFileName(f verification.File) string {
	return cmp.Or(f.Path, map[string]string{verification.Stdout: "standard output", verification.Stderr: "standard error"}[f.Kind], f.Kind)
}

// findGateFile looks the file up in its run, so that the address can name no other blob of the log.
func (pc *pageContext) findGateFile() (*gateFilePage, error) {
	run, err := streams.One(pc.ctx, pc.conn, query.GateRun, pc.httpRequest.PathValue("run"))
	if err != nil {
		return nil, err
	}
	var found *gateFilePage
	for _, check := range cmp.Or(run.Verification, &verification.Verification{}).Checks {
		for _, f := range check.Files {
			// Several checks may have written the same bytes.
			if f.SHA256 == pc.httpRequest.PathValue("sha256") && (found == nil || check.ID == pc.Param("check")) {
				found = &gateFilePage{Run: run.ID, Check: check.ID, File: f}
			}
		}
	}
	if found == nil {
		return nil, contracts.Missingf("the run has no output or artifact with that hash")
	}
	return found, nil
}

func (pc *pageContext) copyBlob(w io.Writer, digest string) error {
	if streams.GetsMasked(pc.conn) {
		return errAnalyst
	}
	log, err := streams.Open(pc.ctx, pc.conn)
	if err != nil {
		return err
	}
	err = log.CopyBlob(pc.ctx, w, digest)
	if errors.Is(err, streams.ErrNoBlob) {
		return contracts.Missingf("the log does not have this file, which may have been erased")
	}
	return err
}

var errEnough = errors.New("the page has no room for more")

// fileStart keeps the first maxRecordBytes that are written to it, and fails with errEnough at any more.
type fileStart struct{ data []byte }

func (s *fileStart) Write(data []byte) (int, error) {
	n := min(len(data), maxRecordBytes-len(s.data))
	s.data = append(s.data, data[:n]...)
	if n < len(data) {
		return n, errEnough
	}
	return n, nil
}

func handleGateFile(pc *pageContext) (any, error) {
	p, err := pc.findGateFile()
	if err != nil {
		return nil, err
	}
	var start fileStart
	err = pc.copyBlob(&start, p.File.SHA256)
	p.Truncated = errors.Is(err, errEnough)
	if err != nil && !p.Truncated {
		return nil, err
	}
	if !bytes.Contains(start.data, []byte{0}) {
		p.Text = new(strings.ToValidUTF8(string(start.data), "\uFFFD"))
	}
	pc.Title = p.Check + ": " + gateFileName(p.File)
	return p, nil
}

// serveGateFile sends an output or an artifact as a download.
func (a *Atlas) serveGateFile(w http.ResponseWriter, r *http.Request) {
	pc := a.newPageContext(w, r)
	if err := pc.prepare(); err != nil {
		a.writeError(w, r, err)
		return
	}
	p, err := pc.findGateFile()
	if err != nil {
		a.writeError(w, r, err)
		return
	}
	file := &download{w: w, name: cmp.Or(baseName(p.File.Path), p.File.Kind+".txt")}
	if err := pc.copyBlob(file, p.File.SHA256); err != nil {
		a.failDownload(file, r, err)
	}
}
