package mcp

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
)

// arguments has a field for each parameter of any tool. Its JSON names the answer that a cursor belongs to.
type arguments struct {
	Text, ID, Session, Sort, Assessment string
	Regex                               bool
	Turn                                *int
	Where, Finding, By                  stringList
	Since, Until                        string
	Limit                               int    `json:"-"`
	Cursor                              string `json:"-"`
}

// stringList is an array of strings. One string by itself is accepted too.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*l = stringList{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(l))
}

// filterFlags returns the arguments that select sessions, as the values of the flags with the same names.
func (a *arguments) filterFlags() map[string][]string {
	flags := map[string][]string{"where": a.Where, "finding": a.Finding}
	if a.Since != "" {
		flags["since"] = []string{a.Since}
	}
	if a.Until != "" {
		flags["until"] = []string{a.Until}
	}
	return flags
}

// parameter describes an argument.
type parameter struct {
	name, description string
	required          bool
	// aliases are names that a model may guess. They are accepted, and not listed.
	aliases []string
	// choices, unless empty, are the only values of a string.
	choices []string
	// field returns a pointer to the argument's field, whose type is the parameter's.
	field func(*arguments) any
}

// filterParameters are those of each tool that reads many sessions.
func filterParameters() []parameter {
	var rules []string
	for _, rule := range projectors.Rules() {
		rules = append(rules, rule.ID)
	}
	return []parameter{
		{name: "where", field: func(a *arguments) any { return &a.Where },
			description: "Only sessions that meet these conditions, such as repository=NAME, branch=main, harness=codex, " +
				"file=PATH (changed it), commit=HASH (made it), pr=URL or estimated_cost_usd>5"},
		{name: "finding", field: func(a *arguments) any { return &a.Finding },
			description: "Only sessions that these rules flagged, such as " + rules[0]},
		{name: "since", field: func(a *arguments) any { return &a.Since },
			description: "Only sessions that started at or after this time: 2026-01-05, yesterday or 7d"},
		{name: "until", field: func(a *arguments) any { return &a.Until },
			description: "Only sessions that started before this time, or up to the end of this day"},
	}
}

var (
	sessionParameter = parameter{name: "session", aliases: []string{"attempt"}, field: func(a *arguments) any { return &a.Session },
		description: "Only the session with this id"}
	limitParameter = parameter{name: "limit", field: func(a *arguments) any { return &a.Limit },
		description: "The most rows on this page. By default, as many as fit"}
	cursorParameter = parameter{name: "cursor", field: func(a *arguments) any { return &a.Cursor },
		description: "From the end of the previous page, to get the next. Keep the other arguments the same"}
)

// valueType returns the parameter's type as JSON Schema names it, and in words.
func (p parameter) valueType() (schemaType, words string) {
	switch p.field(&arguments{}).(type) {
	case *bool:
		return "boolean", "true or false"
	case *int, **int:
		return "integer", "a whole number"
	case *stringList:
		return "array", "an array of strings"
	}
	return "string", "a string"
}

// schemaOf returns the JSON Schema of a tool's input.
func schemaOf(parameters []parameter) map[string]any {
	properties := map[string]any{}
	schema := map[string]any{"type": "object", "properties": properties}
	for _, p := range parameters {
		schemaType, _ := p.valueType()
		property := map[string]any{"type": schemaType, "description": p.description}
		if schemaType == "array" {
			property["items"] = map[string]any{"type": "string"}
		}
		if len(p.choices) > 0 {
			property["enum"] = p.choices
		}
		if p.required {
			schema["required"] = []string{p.name}
		}
		properties[p.name] = property
	}
	return schema
}

// parse reads a tool's input. An argument that is null or an empty string counts as left out.
func (t tool) parse(input []byte) (*arguments, error) {
	var given map[string]jsontext.Value
	if len(input) > 0 && json.Unmarshal(input, &given) != nil {
		return nil, contracts.Usagef("the arguments must be one JSON object")
	}
	maps.DeleteFunc(given, func(_ string, value jsontext.Value) bool { return value.Kind() == 'n' || string(value) == `""` })
	args := &arguments{}
	var names []string
	var missing error
	for _, p := range t.parameters {
		names = append(names, p.name)
		value := p.take(given)
		if value == nil && p.required {
			missing = contracts.Usagef("%s needs the argument %q: %s", t.name, p.name, p.description)
		}
		if err := p.set(args, value); err != nil {
			return nil, err
		}
	}
	if unknown := slices.Sorted(maps.Keys(given)); len(unknown) > 0 {
		return nil, contracts.Usagef("%s has no argument %q; it has %s", t.name, contracts.Clip(unknown[0], 80), strings.Join(names, ", "))
	}
	if args.Limit < 0 {
		return nil, contracts.Usagef("limit cannot be negative")
	}
	return args, missing
}

// take removes the parameter from the given arguments, and returns its value, or nil.
func (p parameter) take(given map[string]jsontext.Value) (value jsontext.Value) {
	for _, name := range append(slices.Clone(p.aliases), p.name) {
		if found, ok := given[name]; ok {
			value = found
		}
		delete(given, name)
	}
	return value
}

func (p parameter) set(args *arguments, value jsontext.Value) error {
	if value == nil {
		return nil
	}
	if json.Unmarshal(value, p.field(args)) != nil {
		_, words := p.valueType()
		return contracts.Usagef("%s must be %s", p.name, words)
	}
	if len(p.choices) > 0 && !slices.Contains(p.choices, *p.field(args).(*string)) {
		return contracts.Usagef("%s must be one of %s", p.name, strings.Join(p.choices, ", "))
	}
	return nil
}
