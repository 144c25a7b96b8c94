package metrics

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
	"github.com/moby/sys/atomicwriter"
)

const dataSourceID = "ebo-prometheus"

// Provisioning describes how Prometheus reaches the Atlas, and how Grafana reaches Prometheus.
type Provisioning struct {
	// Dir is the absolute path to write to.
	Dir string
	// Prometheus scrapes Scheme://Atlas, where Atlas is HOST:PORT, with the token in TokenFile.
	Scheme, Atlas, TokenFile string
	// Prometheus is the URL that Grafana queries.
	Prometheus string
}

// Write writes Prometheus's configuration, and Grafana's data source and dashboards. It returns their paths.
func (p Provisioning) Write() ([]string, error) {
	files := map[string]object{
		"prometheus.yml": {"scrape_configs": []object{{
			"job_name": "ebo", "scrape_interval": "30s", "scheme": p.Scheme,
			"authorization": object{"credentials_file": p.TokenFile}, "static_configs": []object{{"targets": []string{p.Atlas}}},
		}}},
		"provisioning/datasources/ebo.yaml": {"apiVersion": 1, "datasources": []object{{
			"name": "Prometheus for ebo", "uid": dataSourceID, "type": "prometheus", "access": "proxy", "url": p.Prometheus,
			"jsonData": object{"timeInterval": "30s"},
		}}},
		"provisioning/dashboards/ebo.yaml": {"apiVersion": 1, "providers": []object{{
			"name": "ebo", "folder": "ebo", "type": "file", "options": object{"path": filepath.Join(p.Dir, "dashboards")},
		}}},
	}
	for _, d := range dashboards() {
		files["dashboards/"+d.uid+".json"] = d.model()
	}
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(p.Dir, name)
		text, err := yaml.Marshal(files[name])
		if filepath.Ext(name) == ".json" {
			text, err = json.Marshal(files[name], json.Deterministic(true), jsontext.WithIndent("  "))
		}
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755))
		if err == nil {
			err = atomicwriter.WriteFile(path, text, 0o644)
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
