package main

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/converge"
	"github.com/umklapp-bte/umklapp/internal/mpi"
)

func newConvergeCommand() *cobra.Command {
	var flags runFlags
	var refinement umklapp.Refinement
	command := &cobra.Command{
		Use:   "converge [DIR]",
		Short: "Find κ of the infinite grid, with its uncertainty",
		Long: "Refine the sum over the modes where it errs, on grids around CONTROL's or --grid, until κ settles.\n" +
			"It writes no results unless --out names a folder for those of the finest grid.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return flags.converge(command, folderArgument(args, 0, "."), refinement)
		},
	}
	command.Flags().Float64Var(&refinement.Tolerance, "tolerance",
		converge.DefaultTolerance, "relative uncertainty of κ to reach")
	command.Flags().IntVar(&refinement.Largest, "max-grid",
		0, "stop at `N` wave vectors along an axis (default: no limit)")
	command.Flags().StringVar(&refinement.Method, "method", converge.Refine,
		"`name` of the method: refine, or uniform for a sequence of ever finer grids")
	flags.register(command)
	command.Flag("out").Usage = "write the finest grid's results in `DIR`"
	return onEveryRank(command)
}

// convergeCheckpointFolder has a folder for each grid.
const convergeCheckpointFolder = "umklapp.converge-checkpoint"

func (f *runFlags) converge(command *cobra.Command, dir string, refinement umklapp.Refinement) error {
	material, reporter, release, err := f.loadOnEveryRank(command, dir)
	if err != nil {
		return err
	}
	defer release()
	if f.out != "" {
		if err := checkWritable(command, f.out); err != nil {
			return err
		}
	}
	// Without --out the inputs' folder gets the checkpoint, but it need not be writable.
	out := cmp.Or(f.out, dir)
	without := f.options.CheckpointInterval == never || checkWritable(command, out) != nil
	without, err = mpi.From(command.Context()).Any(without)
	if err != nil {
		return err
	}
	if !without {
		f.options.Checkpoint = filepath.Join(out, convergeCheckpointFolder)
	}
	refinement.Step = reporter.Print
	found, err := material.Converge(command.Context(), f.options, refinement)
	if err == nil && f.out != "" {
		err = write(command, found.Finest, f.out)
	}
	reporter.Close()
	if err == nil {
		err = f.print(command, found, found.String())
	}
	if err == nil && !found.Converged {
		return errors.New("κ has not settled; mend the cause that is named above, or raise --tolerance")
	}
	return err
}
