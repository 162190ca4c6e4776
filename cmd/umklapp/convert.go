package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/convert"
	"github.com/umklapp-bte/umklapp/internal/load"
	"github.com/umklapp-bte/umklapp/internal/plan"
)

func newConvertCommand() *cobra.Command {
	var options plan.Options
	command := &cobra.Command{
		Use:   "convert DIR OUT",
		Short: "Turn ShengBTE's inputs into phono3py's, or the reverse",
		Long: "Write the crystal of DIR in the folder OUT: as phono3py's inputs if DIR has a CONTROL, " +
			"and otherwise as ShengBTE's.\n" +
			"It replaces no file. umklapp itself reads both kinds, so this is for the sake of other programs.",
		Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			input, err := load.Folder(args[0])
			if err != nil {
				return err
			}
			out, err := convertInput(command, input, options)
			if err != nil {
				return err
			}
			names, err := out.Write(args[1], "the conversion")
			if err != nil {
				return err
			}
			for _, note := range out.Notes {
				command.PrintErrln("note:", note)
			}
			return printText(command, fmt.Sprintf("Wrote %s in %s\n", strings.Join(names, ", "), args[1]))
		},
	}
	command.Flags().StringVar(&options.Polar, "polar", "",
		"polar `correction` to convert for: gonze, wang or none (default: the one that a run of DIR applies)")
	for _, option := range plan.Describe() {
		if strings.HasPrefix(option.Flag, "renormalize") || option.Flag == "temperatures" {
			registerOption(command.Flags(), option, &options)
		}
	}
	command.Flag("renormalize").Usage = "write the self-consistent second order of one temperature"
	command.Flag("temperatures").Usage = "that temperature"
	return command
}

func convertInput(command *cobra.Command, input *load.Input, options plan.Options) (*convert.Output, error) {
	if options.Renormalize || options.RenormalizeGrid != [3]int{} {
		return convert.Renormalized(command.Context(), input, options)
	}
	if options.Temperatures != nil {
		return nil, &umklapp.InputError{
			Problem: "the constants do not depend on the temperature",
			Remedy:  "add --renormalize, or go without --temperatures",
		}
	}
	return convert.Folder(input, options.Polar)
}
