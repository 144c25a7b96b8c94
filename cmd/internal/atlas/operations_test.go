package atlas

import (
	"html/template"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/cmd/internal/page"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts/query"
)

func TestThePageAndTheStatusShowAReplay(t *testing.T) {
	templates := template.Must(page.Templates(time.UTC).Funcs(templateFuncs("ebo")).ParseFS(files, "templates/*.html"))
	for _, replay := range []*query.ReplayProgress{nil, {Position: 30, End: 120}} {
		status := query.NodeStatus{Projectors: []query.ProjectorStatus{{Name: "events", Replay: replay}}}
		var html, terminal strings.Builder
		data := map[string]any{"Context": &pageContext{}, "Data": &operationsPage{NodeStatus: status}}
		if err := page.Execute(&html, templates, "operations", data); err != nil {
			t.Fatal(err)
		}
		(&render.Printer{Out: &terminal, Width: 100}).Status(status)
		for _, text := range []string{html.String(), terminal.String()} {
			for _, phrase := range []string{"A replay is building new views", "replay at 25%"} {
				if strings.Contains(text, phrase) != (replay != nil) {
					t.Errorf("with the replay %+v, %q is wrongly there or absent:\n%s", replay, phrase, text)
				}
			}
		}
	}
}
