package main

import (
	"cmp"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/format/bte"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/progress"
)

func newRunCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run [DIR]",
		Short: "Compute the conductivity of the crystal in a folder",
		Long: "Compute the conductivity from ShengBTE's or phono3py's inputs in DIR (default: here). " +
			"A flag wins over CONTROL.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return flags.run(command, folderArgument(args, 0, "."))
		},
	}
	flags.register(command)
	return onEveryRank(command)
}

// listen has the options report to standard error, and holds the heap to their budget. The caller closes the reporter.
func (f *runFlags) listen(command *cobra.Command) *progress.Reporter {
	const codeBytes = 26 << 20 // the program's own pages, which Go's limit does not count
	budget := memory.Budget(f.options.Memory, mpi.From(command.Context()).NodeSize())
	debug.SetMemoryLimit(max(budget/2, budget-max(budget/8, codeBytes)))
	reporter := newReporter(command)
	f.options.Progress, f.options.Warn, f.options.Note = reporter.Update, reporter.Warn, reporter.Note
	return reporter
}

// load listens, and reads a folder.
func (f *runFlags) load(command *cobra.Command, dir string) (*umklapp.Material, *progress.Reporter, error) {
	reporter := f.listen(command)
	material, err := umklapp.Load(dir)
	return material, reporter, err
}

// checkpointFolder lies among the results.
const checkpointFolder = "umklapp.checkpoint"

func (f *runFlags) run(command *cobra.Command, dir string) error {
	material, reporter, release, err := f.loadOnEveryRank(command, dir)
	if err != nil {
		return err
	}
	defer release()
	out := cmp.Or(f.out, dir)
	if err := checkWritable(command, out); err != nil {
		return err
	}
	if f.options.CheckpointInterval != never {
		f.options.Checkpoint = filepath.Join(out, checkpointFolder)
	}
	result, err := material.Solve(command.Context(), f.options)
	if err != nil {
		return err
	}
	if err := write(command, result, out); err != nil {
		return err
	}
	reporter.Close()
	if f.json {
		return result.WriteJSON(command.OutOrStdout())
	}
	return printText(command, result.String()+"Results are in "+out+"\n")
}

func checkWritable(command *cobra.Command, dir string) error {
	if !isFirstRank(command) {
		return nil
	}
	return bte.Writable(dir)
}

func write(command *cobra.Command, result *umklapp.Result, dir string) error {
	if !isFirstRank(command) {
		return nil
	}
	return result.Write(dir)
}
