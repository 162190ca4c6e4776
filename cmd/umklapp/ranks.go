package main

import (
	"github.com/spf13/cobra"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/load/fetch"
	"github.com/umklapp-bte/umklapp/internal/mpi"
	"github.com/umklapp-bte/umklapp/internal/progress"
)

const everyRank = "every rank"

// onEveryRank marks a command whose work the ranks of an MPI job share.
func onEveryRank(command *cobra.Command) *cobra.Command {
	command.Annotations = map[string]string{everyRank: ""}
	return command
}

// leaveToFirstRank has rank 0 alone run each command that is not so marked.
func leaveToFirstRank(command *cobra.Command) {
	for _, child := range command.Commands() {
		leaveToFirstRank(child)
	}
	run := command.RunE
	if _, shared := command.Annotations[everyRank]; shared || run == nil {
		return
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if !isFirstRank(command) {
			return nil
		}
		if mpi.From(command.Context()).Size() > 1 {
			command.PrintErrf("note: `%s` runs on rank 0 alone\n", command.CommandPath())
		}
		command.SetContext(mpi.Alone(command.Context()))
		return run(command, args)
	}
}

// isFirstRank reports whether this process is the one that writes files.
func isFirstRank(command *cobra.Command) bool { return mpi.From(command.Context()).Rank() == 0 }

// loadOnEveryRank loads a folder, with copies from rank 0 of the inputs that this rank's node lacks. Unless it fails,
// the caller ends with release, which closes the reporter and removes the copies.
func (f *runFlags) loadOnEveryRank(command *cobra.Command, dir string) (
	material *umklapp.Material, reporter *progress.Reporter, release func(), err error,
) {
	ctx, copies, err := fetch.Inputs(command.Context(), dir, f.options)
	command.SetContext(ctx)
	if err == nil {
		material, reporter, err = f.load(command, copies.Path(dir))
	}
	if err != nil {
		copies.Remove()
		return nil, nil, nil, err
	}
	return material, reporter, func() {
		reporter.Close()
		copies.Remove()
	}, nil
}
