package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/producers/harness"
	"github.com/ebo/ebo/producers/runner"
)

func initCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write an example of a study, which runs without an account",
		Long:  "Write a study with one task, its verifier, a stand-in for a harness, and the JSON Schema of a study.\nNo file is overwritten.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			files, err := runner.WriteExample(cmp.Or(firstArg(args), "."), harness.Launchable())
			if err != nil {
				return err
			}
			return emit(a, map[string]any{"study": files[0], "files": files}, func(map[string]any) { a.print.StudyExample(files) })
		},
	}
}
