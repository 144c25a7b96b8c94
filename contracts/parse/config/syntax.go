package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// value is a part of a file, with aliases and merge keys resolved.
type value struct {
	shape shape
	line  int
	// text is a scalar as it was typed, and typed is what YAML takes it for.
	text    string
	typed   any
	members []member
	// count and height are those of the tree that the value stands for.
	count, height int
}

// member is a field of a mapping, or an item of a list.
type member struct {
	key   string
	line  int
	value *value
}

func (r *reader) parse(text string) *value {
	tokens := lexer.Tokenize(text)
	if !r.withinLimits(tokens) {
		return nil
	}
	if comment := commentInJSON(text, tokens); comment != nil {
		r.fault(comment.Position.Line, "", "JSON has no comments; remove this one")
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if cause, ok := errors.AsType[yaml.Error](err); ok && cause.GetToken() != nil {
		// The library's own message would quote the file, which may hold secrets.
		r.fault(cause.GetToken().Position.Line, "", "%s", cause.GetMessage())
		return nil
	} else if err != nil {
		r.fault(0, "", "the file is neither JSON nor YAML: %v", err)
		return nil
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	switch {
	case len(docs) == 0:
		r.fault(0, "", "the file is empty")
	case len(docs) > 1:
		r.fault(line(docs[1].Body), "", "a second document; a file holds one")
	default:
		root := r.resolve(docs[0].Body)
		if len(r.faults) == 0 {
			return root
		}
	}
	return nil
}

// commentInJSON finds a JavaScript comment. YAML would take it for part of the next field's name, and that field would be lost.
func commentInJSON(text string, tokens token.Tokens) *token.Token {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "/") {
		return nil
	}
	for _, t := range tokens {
		if t.Type == token.StringType && (strings.HasPrefix(t.Value, "//") || strings.HasPrefix(t.Value, "/*")) {
			return t
		}
	}
	return nil
}

// withinLimits looks at the tokens, as the parser's memory grows with the square of
// the depth.
func (r *reader) withinLimits(tokens token.Tokens) bool {
	var columns []int // of the open blocks
	brackets := 0
	for i, t := range tokens {
		isKey := i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets--
		case brackets == 0 && (isKey || t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType):
			open, _ := slices.BinarySearch(columns, t.Position.Column)
			columns = append(columns[:open], t.Position.Column)
		}
		switch {
		case len(columns)+brackets > maxDepth:
			r.fault(t.Position.Line, "", "nested deeper than the limit of %d levels", maxDepth)
		case isKey && len(t.Value) > maxKey:
			r.fault(t.Position.Line, "", "a field's name is longer than the limit of %d bytes; put text that holds a colon in quotes", maxKey)
		case i > 4*maxValues:
			r.fault(t.Position.Line, "", "more than the limit of %d values", maxValues)
		default:
			continue
		}
		return false
	}
	return true
}

func (r *reader) resolve(node ast.Node) *value {
	v := &value{line: line(node), count: 1}
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.AnchorNode:
		v = r.resolve(node.Value)
		r.anchors[node.Name.GetToken().Value] = v
	case *ast.AliasNode:
		name := node.Value.GetToken().Value
		if anchored := r.anchors[name]; anchored != nil {
			return anchored
		}
		r.fault(v.line, "", "an alias without an anchor before it; put text that begins with * in quotes")
	case *ast.SequenceNode:
		v.shape = list
		for _, item := range node.Values {
			r.add(v, member{line: line(item), value: r.resolve(item)})
		}
	case *ast.MappingNode:
		v.shape = mapping
		r.resolveFields(v, node.Values)
	case *ast.LiteralNode:
		v.shape, v.text, v.typed = scalar, node.Value.Value, node.Value.Value
	case *ast.TagNode:
		r.fault(v.line, "", "YAML tags are not supported; put text that begins with ! in quotes")
	case ast.ScalarNode:
		v.shape, v.text, v.typed = scalar, node.GetToken().Value, node.GetValue()
	default:
		r.fault(v.line, "", "YAML's %s is not supported", node.Type().YAMLName())
	}
	return v
}

// resolveFields gives a mapping its own fields, and then those that it merges.
func (r *reader) resolveFields(v *value, fields []*ast.MappingValueNode) {
	var merged []member
	taken := map[string]bool{}
	for _, field := range fields {
		m := member{line: line(field.Key), value: r.resolve(field.Value)}
		switch {
		case field.Key.IsMergeKey() && m.value.shape == list:
			merged = append(merged, m.value.members...)
		case field.Key.IsMergeKey():
			merged = append(merged, m)
		default:
			m.key = r.resolve(field.Key).text
			taken[m.key] = true
			r.add(v, m)
		}
	}
	for _, source := range merged {
		if source.value.shape != mapping {
			r.fault(source.line, "", "<< merges only mappings")
			continue
		}
		for _, m := range source.value.members {
			if !taken[m.key] {
				taken[m.key] = true
				r.add(v, m)
			}
		}
	}
}

// add checks the limits again, as an alias is small but may stand for much.
func (r *reader) add(v *value, m member) {
	if len(r.faults) > 0 {
		return
	}
	v.members, v.count, v.height = append(v.members, m), v.count+m.value.count, max(v.height, m.value.height+1)
	if v.count > maxValues || v.height > maxDepth {
		r.fault(m.line, "", "with what aliases stand for, the file passes the limit of %d values or %d levels", maxValues, maxDepth)
	}
}

func line(node ast.Node) int {
	if fields, ok := node.(*ast.MappingNode); ok && !fields.IsFlowStyle && len(fields.Values) > 0 {
		node = fields.Values[0].Key
	}
	return node.GetToken().Position.Line
}
