// Command docgen writes the reference of the options to the file that it is given.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/umklapp-bte/umklapp/internal/plan"
)

const introduction = "# Options\n\n" +
	"<!-- Generated from internal/plan/options.go by `go generate ./internal/plan`. -->\n\n" +
	"These options shape a bulk calculation. The commands `run`, `check` and `converge` take them as flags, and the\n" +
	"[Go library](library.md) as fields of `Options`. An option wins over the input files. The values that a run\n" +
	"used are under `settings` in [`umklapp.json`](outputs.md#umklappjson).\n\n" +
	"| flag | unit | meaning | Go field | JSON key |\n|---|---|---|---|---|\n"

func main() {
	if err := os.WriteFile(os.Args[1], []byte(page()), 0o666); err != nil {
		log.Fatal(err)
	}
}

func page() string {
	text := introduction
	for _, o := range plan.Describe() {
		flag := ""
		if o.Flag != "" {
			flag = "--" + o.Flag
		}
		meaning := strings.ToUpper(o.Meaning()[:1]) + o.Meaning()[1:]
		if o.Choices != nil {
			meaning += " The choices are `" + strings.Join(o.Choices, "`, `") + "`."
		}
		meaning = strings.ReplaceAll(meaning, "|", `\|`)
		text += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", code(flag), o.Unit, meaning, code(o.Field), code(o.JSON))
	}
	return text
}

func code(name string) string {
	if name == "" {
		return ""
	}
	return "`" + name + "`"
}
