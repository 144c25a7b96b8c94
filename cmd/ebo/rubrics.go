package main

import (
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/producers/judge"
)

func rubricsCommand(a *app) *cobra.Command {
	return a.withLimit(&cobra.Command{
		Use:     "rubrics [NAME|FILE]",
		Short:   "List the questions that a judge can be asked, or check and show one",
		Example: "  ebo rubrics avoids-waste\n  ebo rubrics avoids-waste --json > mine.json",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: completeRubrics,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				rubric, err := a.loadRubric(args[0])
				if err != nil {
					return err
				}
				return emit(a, rubric, a.print.Rubric)
			}
			all, err := judge.Rubrics()
			if err != nil {
				return err
			}
			return emitTable(a, rowsOf(all), a.print.Rubrics, "")
		},
	})
}

func completeRubrics(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	all, _ := judge.Rubrics()
	for _, rubric := range all {
		names = append(names, cobra.CompletionWithDesc(rubric.ID, rubric.Question))
	}
	return names, cobra.ShellCompDirectiveDefault
}
