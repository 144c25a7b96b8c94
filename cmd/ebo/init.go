package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/runner"
)

func initCommand(a *app) *cobra.Command {
	var lab bool
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write an example of a study, which runs without an account",
		Long: "Write a study with one task, its verifier, a stand-in for a harness, and the JSON Schema of a study.\n" +
			"With --lab, write a small web app, and a lab in which scripted participants sign up for it.\nNo file is overwritten.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := cmp.Or(firstArg(args), ".")
			write := func(dir string) ([]string, error) { return runner.WriteExample(dir, harness.Launchable()) }
			show := a.print.StudyExample
			if lab {
				write = runner.WriteExampleLab
				show = func(files []string) { a.print.LabExample(dir, runner.ExampleLab, files) }
			}
			files, err := write(dir)
			if err != nil {
				return err
			}
			return emit(a, map[string]any{"study": files[0], "files": files}, func(map[string]any) { show(files) })
		},
	}
	cmd.Flags().BoolVar(&lab, "lab", false, "write a lab, with a small web app, in place of a study")
	return cmd
}
