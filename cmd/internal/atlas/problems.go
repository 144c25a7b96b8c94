package atlas

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// writeError responds with the HTTP status that corresponds to an error.
func (a *Atlas) writeError(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	switch {
	case errors.As(err, new(contracts.UsageError)), errors.As(err, new(contracts.AmbiguousError)):
		status = http.StatusBadRequest
	case errors.As(err, new(contracts.MissingError)):
		status = http.StatusNotFound
	case errors.Is(err, errAnalyst):
		status = http.StatusForbidden
	case errors.Is(err, streams.ErrUnavailable):
		status = http.StatusServiceUnavailable
	}
	a.writeProblem(w, r, status, a.Target.Explain(err).Error())
}

// writeProblem responds with an error message: as JSON, plain text or HTML, depending on the request's path.
func (a *Atlas) writeProblem(w http.ResponseWriter, r *http.Request, status int, problem string) {
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/api/"):
		writeJSON(w, status, map[string]string{"error": problem})
	case path == "/metrics" || path == "/healthz":
		http.Error(w, problem, status)
	default:
		pc := a.newPageContext(w, r)
		pc.Title = cmp.Or(map[int]string{
			http.StatusBadRequest: "That cannot be done as asked", http.StatusUnauthorized: "This needs its link", http.StatusForbidden: "Refused",
			http.StatusNotFound: "Not found", http.StatusServiceUnavailable: "The node is away",
		}[status], "Something failed")
		if status == http.StatusServiceUnavailable && r.Method == http.MethodGet {
			pc.Live = "node"
		}
		a.writePage(w, status, "problem", pc, newProblemPage(pc, status, problem))
	}
}

type problemPage struct {
	Text string
	// Next is the text and the URL of the link that leads on.
	Next nameValue
}

// newProblemPage words a problem for a page. A wrong request leads on to the first page of its section.
func newProblemPage(pc *pageContext, status int, problem string) problemPage {
	p := problemPage{sentence(problem), nameValue{"Go to the overview", "/"}}
	if status != http.StatusBadRequest && status != http.StatusNotFound {
		return p
	}
	p.Text = inPageWords(problem)
	for _, section := range pc.Sections()[1:] {
		if strings.HasPrefix(pc.httpRequest.URL.Path, section.Value) {
			p.Next = nameValue{"Go to " + section.Name, section.Value}
		}
	}
	return p
}

// commandLineAdvice matches the last clauses of a message, from the one that names a command or a flag.
var commandLineAdvice = regexp.MustCompile(`[;,][^;,"]* ('ebo |--[a-z])[^"]*$`)

// inPageWords returns what is wrong with a request as a sentence, without the advice that holds only on the command line.
func inPageWords(problem string) string {
	return sentence(commandLineAdvice.ReplaceAllString(problem, ""))
}

// ignoreMissing returns nil for the error that something is not in the log.
func ignoreMissing(err error) error {
	if errors.As(err, new(contracts.MissingError)) {
		return nil
	}
	return err
}
