package plan

import (
	_ "embed" // for the comments of the options
	"fmt"
	"reflect"
	"strings"
)

//go:generate go run ./docgen ../../docs/options.md

//go:embed options.go
var optionsSource string

// Option describes a field of [Options], from its comment and its tags.
//
// A field enters the plan's hash unless it is tagged hash:"-" or json:"-". Only those that change no rate may be.
type Option struct {
	Field    string   // its name in Go
	Flag     string   // the first word of the tag flag; empty if the commands have none
	Argument string   // stands for the value in the help: the second word of that tag, or else the unit
	Unit     string   // the tag unit. A flag takes "share" also as in 1%, and "bytes" as in 4GiB
	Choices  []string // the tag choices; nil if any value will do
	Only     string   // the tag only: the one command that has the flag
	JSON     string   // its key among the settings of umklapp.json; empty for none
	Comment  string   // on one line
}

// Describe lists the options, in the order of their declaration.
func Describe() []Option {
	comments := fieldComments(optionsSource)
	options := make([]Option, 0, len(comments))
	for field := range reflect.TypeFor[Options]().Fields() {
		o := Option{Field: field.Name, Unit: field.Tag.Get("unit"), Only: field.Tag.Get("only")}
		o.Comment = comments[field.Name]
		o.Flag, o.Argument, _ = strings.Cut(field.Tag.Get("flag"), " ")
		if o.Argument == "" {
			o.Argument = o.Unit
		}
		if choices, listed := field.Tag.Lookup("choices"); listed {
			o.Choices = strings.Split(choices, ",")
		}
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" {
			o.JSON = key
		}
		options = append(options, o)
	}
	return options
}

// fieldComments finds the comment above each field of a formatted struct, which begins with the field's name.
func fieldComments(source string) map[string]string {
	const lead = "\n\t// "
	comments := make(map[string]string, strings.Count(source, lead))
	for {
		_, rest, found := strings.Cut(source, lead)
		if !found {
			return comments
		}
		end := strings.IndexByte(rest, '\n')
		for strings.HasPrefix(rest[end:], lead) {
			end += 1 + strings.IndexByte(rest[end+1:], '\n')
		}
		name, _, _ := strings.Cut(rest, " ")
		comments[name], source = strings.ReplaceAll(rest[:end], lead, " "), rest[end:]
	}
}

// Value returns the option's field in options, which can be set.
func (o Option) Value(options *Options) reflect.Value {
	return reflect.ValueOf(options).Elem().FieldByName(o.Field)
}

// Meaning is the comment without its subject, as in "the number of threads. The default is …".
func (o Option) Meaning() string {
	meaning := strings.TrimPrefix(o.Comment, o.Field+" ")
	return strings.TrimPrefix(strings.TrimPrefix(meaning, "is "), "are ")
}

// Help is the first sentence of the meaning, with the choices and the default.
func (o Option) Help() string {
	help, rest, _ := strings.Cut(strings.TrimSuffix(o.Meaning(), "."), ". ")
	if o.Choices != nil {
		help += " [" + strings.Join(o.Choices, ", ") + "]"
	}
	if _, usual, found := strings.Cut(rest, "The default is "); found {
		usual, _, _ = strings.Cut(usual, ". ")
		help += fmt.Sprintf(" (default: %s)", usual)
	}
	return help
}
