package main

import (
	"net/url"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/metrics"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
)

func grafanaCommand(a *app) *cobra.Command {
	var atlas, prometheus string
	cmd := &cobra.Command{
		Use:   "grafana DIR",
		Short: "Write Grafana dashboards, and the settings that feed them",
		Long: "Write dashboards for the metrics that 'ebo atlas' serves, Grafana's provisioning files, and a configuration\n" +
			"for Prometheus. Files of the same names are replaced. None holds a secret.",
		Args: oneArg("the folder to write to"),
		RunE: func(_ *cobra.Command, args []string) error {
			atlasURL, err := parseWebURL("atlas", atlas)
			if err == nil {
				_, err = parseWebURL("prometheus", prometheus)
			}
			if err != nil {
				return err
			}
			p := metrics.Provisioning{Scheme: atlasURL.Scheme, Atlas: atlasURL.Host, TokenFile: a.target.Folder.Path(node.ScrapeTokenFile), Prometheus: prometheus}
			if p.Dir, err = filepath.Abs(args[0]); err != nil {
				return err
			}
			if _, err := a.target.Folder.ScrapeToken(); err != nil {
				return err
			}
			files, err := p.Write()
			if err != nil {
				return err
			}
			return emit(a, map[string]any{"files": files}, func(map[string]any) {
				dir := render.Line(p.Dir)
				a.print.Say("Wrote %s to %s. To use them, keep these three running:\n", render.Count(len(files), "file"), dir)
				a.print.Say("  %s", a.print.Command("atlas --no-open"))
				a.print.Say("  prometheus --config.file=%q", filepath.Join(dir, "prometheus.yml"))
				a.print.Say("  GF_PATHS_PROVISIONING=%q grafana server", filepath.Join(dir, "provisioning"))
			})
		},
	}
	cmd.Flags().StringVar(&atlas, "atlas", "http://"+atlasAddress, "the `URL` at which Prometheus finds the Atlas")
	cmd.Flags().StringVar(&prometheus, "prometheus", "http://127.0.0.1:9090", "the `URL` at which Grafana finds Prometheus")
	return cmd
}

func parseWebURL(flag, text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, contracts.Usagef("--%s takes a URL without a password, such as http://HOST:PORT", flag)
	}
	return address, nil
}
