package server

import (
	"strings"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/ebo/ebo/streams"

	_ "embed"
	"text/template"
)

//go:embed cluster.conf
var clusterTemplate string

// ClusterConfig returns a configuration file for the standalone NATS servers of a cluster. The values that differ between
// the servers, and all passwords, come from their environment.
func ClusterConfig() string {
	type user struct {
		Name        streams.Role
		Permissions *natsserver.Permissions
	}
	var users []user
	for _, role := range streams.Roles() {
		users = append(users, user{role, permissions(role)})
	}
	functions := template.FuncMap{
		"upper": func(r streams.Role) string { return strings.ToUpper(string(r)) },
		"list":  func(subjects []string) string { return `["` + strings.Join(subjects, `", "`) + `"]` },
	}
	var text strings.Builder
	config := template.Must(template.New("").Funcs(functions).Parse(clusterTemplate))
	_ = config.Execute(&text, map[string]any{"Users": users, "MaxPayload": streams.MaxMessage})
	return text.String()
}
