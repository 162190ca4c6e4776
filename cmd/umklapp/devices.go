package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/umklapp-bte/umklapp/internal/gpu"
	"github.com/umklapp-bte/umklapp/internal/memory"
	"github.com/umklapp-bte/umklapp/internal/model"
	"github.com/umklapp-bte/umklapp/internal/simd"
)

// inventory is what `devices --json` prints.
type inventory struct {
	Devices     []listedDevice    `json:"devices"`
	Unavailable map[string]string `json:"unavailable"` // why, by back end
}

type listedDevice struct {
	Backend string `json:"backend"`
	Name    string `json:"name"`
	Units   int    `json:"units"` // threads, or compute units
	Memory  int64  `json:"memory_bytes"`
	Double  bool   `json:"double_precision"`
	GPU     bool   `json:"gpu"`
	Driver  string `json:"driver"` // for the CPU, its instruction set
}

func newDevicesCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "devices",
		Short: "List the processors and GPUs found",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			found, err := takeInventory()
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(command, found)
			}
			return printText(command, found.String())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	return command
}

func takeInventory() (*inventory, error) {
	set, err := simd.Select(os.Getenv(simd.Variable))
	if err != nil {
		return nil, err
	}
	found := &inventory{
		[]listedDevice{{"cpu", runtime.GOARCH, runtime.GOMAXPROCS(0), memory.Available(), true, false, set.Name}},
		map[string]string{},
	}
	for _, kind := range gpu.Kinds() {
		infos, err := gpu.List(kind)
		if err != nil {
			found.Unavailable[string(kind)] = err.Error()
		}
		for _, info := range infos {
			found.Devices = append(found.Devices,
				listedDevice{string(kind), info.Name, info.Units, info.Memory, info.Double, !info.IsCPU, info.Driver})
		}
	}
	return found, nil
}

func (found *inventory) String() string {
	var text strings.Builder
	for _, d := range found.Devices {
		details := fmt.Sprintf("%s, %s, driver %s", model.Count(d.Units, "unit"), memory.Format(d.Memory), d.Driver)
		switch {
		case d.Backend == "cpu":
			details = fmt.Sprintf("%s, %s, vector kernels: %s",
				model.Count(d.Units, "thread"), memory.Format(d.Memory), d.Driver)
		case !d.Double:
			details += "; no double precision, so it cannot be used"
		case !d.GPU:
			details += "; a CPU, so auto passes it over"
		}
		fmt.Fprintf(&text, "%-7s %s: %s\n", d.Backend, d.Name, details)
	}
	for _, kind := range gpu.Kinds() {
		if why, missing := found.Unavailable[string(kind)]; missing {
			fmt.Fprintf(&text, "%-7s none: %s\n", kind, why)
		}
	}
	return text.String()
}
