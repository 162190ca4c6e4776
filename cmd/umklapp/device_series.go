package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/umklapp-bte/umklapp"
	"github.com/umklapp-bte/umklapp/internal/badinput"
	"github.com/umklapp-bte/umklapp/internal/device"
	"github.com/umklapp-bte/umklapp/internal/device/series"
	"github.com/umklapp-bte/umklapp/internal/format/bte"
	"github.com/umklapp-bte/umklapp/internal/format/devicefile"
	"github.com/umklapp-bte/umklapp/internal/plan"
	"github.com/umklapp-bte/umklapp/internal/progress"
)

// mostVaried is the most values that --vary takes.
const mostVaried = 1000

// parseVary reads KEY=VALUES.
func (f *deviceFlags) parseVary(command *cobra.Command) (key string, values []float64, err error) {
	refuse := func(problem, remedy string) (string, []float64, error) {
		return "", nil, &badinput.Error{Problem: "--vary " + problem, Remedy: remedy}
	}
	if len(f.vary) > 1 {
		return refuse("is given more than once", "vary one number, or join keys that take the same value by +")
	}
	equals := strings.LastIndex(f.vary[0], "=")
	if equals < 0 {
		return refuse("has no values", "write KEY=V1,V2,…, as in --vary material.oxide.kappa=1,1.4,2")
	}
	key, list := strings.TrimSpace(f.vary[0][:equals]), f.vary[0][equals+1:]
	values, err = plan.ParseList(list)
	if err != nil {
		return refuse(fmt.Sprintf("has the values %q", list), err.Error())
	}
	if len(values) > mostVaried {
		return refuse(fmt.Sprintf("has %d values", len(values)), fmt.Sprint("give at most ", mostVaried))
	}
	for _, pair := range [][2]string{{"refine", "grid.refine"}, {"tolerance", "solver.accuracy"}} {
		if command.Flags().Changed(pair[0]) && slices.Contains(devicefile.SplitKeys(key), pair[1]) {
			return refuse(fmt.Sprintf("sets %s, which --%s replaces", pair[1], pair[0]), "leave out --"+pair[0])
		}
	}
	return key, values, nil
}

// runSeries solves a device for each value of --vary. It checks the file with all of them first.
func (f *deviceFlags) runSeries(command *cobra.Command, original *umklapp.Device, options umklapp.DeviceOptions,
	reporter *progress.Reporter, out string,
) error {
	key, values, err := f.parseVary(command)
	if err != nil {
		return err
	}
	for _, value := range values {
		if _, err := original.With(key, value); err != nil {
			return err
		}
	}
	ctx := device.WithCache(command.Context())
	all, stem := series.New(key), ""
	for i, value := range values {
		options.Progress = func(stage string, done, total int) {
			reporter.Update(fmt.Sprintf("value %d of %d, %s", i+1, len(values), stage), done, total)
		}
		options.Warn = func(message string) {
			if !slices.Contains(all.Warnings, message) {
				reporter.Warn(message)
			}
		}
		varied, err := original.With(key, value)
		if err != nil {
			return err
		}
		result, err := varied.Solve(ctx, options)
		if err != nil {
			return devicefile.Blame(err, key, value)
		}
		record, err := recordOf(result)
		if err != nil {
			return err
		}
		all.Add(value, record)
		stem = strings.TrimSuffix(result.Files()[0], ".results.json")
	}
	if !isFirstRank(command) {
		return nil
	}
	files, err := all.Files(stem)
	if err != nil {
		return err
	}
	if err := bte.Publish(out, files); err != nil {
		return err
	}
	reporter.Close()
	names := series.FileNames(stem)
	text := fmt.Sprintf("%s\nResults are in %s: %s, %s and %s\n", all, out, names[0], names[1], names[2])
	return f.print(command, all, text)
}

func recordOf(result *umklapp.DeviceResult) (record device.Record, err error) {
	text, err := result.MarshalJSON()
	if err != nil {
		return record, err
	}
	err = json.Unmarshal(text, &record)
	return record, err
}
