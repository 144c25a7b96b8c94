package labfile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/study"
)

type persona struct {
	Schema      string            `json:"schema"`
	ID          string            `json:"id"`
	Name        string            `json:"name"`
	Summary     string            `json:"summary"`
	Traits      map[string]string `json:"traits"`
	Constraints []string          `json:"constraints"`
}

// findFile returns the path of a scenario or a persona by its id, or "".
func findFile(folder, id string) string {
	for _, extension := range []string{".yaml", ".yml"} {
		path := filepath.Join("humanish", folder, id+extension)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// describePersona returns the paragraph that tells a lane's participant who it is.
func (r *reader) describePersona(l placedLane) string {
	id, field := l.Persona, l.field+".persona"
	if id == "" {
		id, field = r.actor.Persona, "actors[0].persona"
	}
	if text, known := r.personas[id]; known || id == "" || r.route&scripted != 0 {
		return text
	}
	var p persona
	if !study.IsID(id) {
		r.faults.Add(field, "must be the id of a file in humanish/personas")
	} else if path := findFile("personas", id); path == "" {
		r.faults.Warn(field, "there is no humanish/personas/%s.yaml, so the participant is told only that name", id)
	} else {
		r.load(path, &p, func(faults config.Faults) { faults.WarnOfUnknownFields() })
	}
	words := strings.NewReplacer("_", " ", "-", " ")
	lines := []string{strings.TrimSpace(fmt.Sprintf("Act as this person: %s. %s", cmp.Or(p.Name, words.Replace(id)), p.Summary))}
	for _, trait := range slices.Sorted(maps.Keys(p.Traits)) {
		lines = append(lines, fmt.Sprintf("- Your %s: %s.", words.Replace(trait), strings.ReplaceAll(p.Traits[trait], "_", " ")))
	}
	for _, constraint := range p.Constraints {
		lines = append(lines, "- "+constraint)
	}
	r.personas[id] = strings.Join(lines, "\n")
	return r.personas[id]
}
