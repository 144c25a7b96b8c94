package server

import (
	"strings"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/ebo/ebo/streams"

	_ "embed"
	"text/template"
)

//go:embed cluster.conf
var clusterConfig string

// ClusterConfig returns a configuration for the stock NATS servers of a cluster. What
// differs between them, and every password, comes from their environment.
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
	_ = template.Must(template.New("").Funcs(functions).Parse(clusterConfig)).Execute(&text, map[string]any{"Users": users, "MaxPayload": streams.MaxMessage})
	return text.String()
}
