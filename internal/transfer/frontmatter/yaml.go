package frontmatter

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAliased bounds, in bytes, what aliases may add: each level of them can multiply the size.
const maxAliased = 4 << 20

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func parseYAML(text string) (map[string]any, *Error) {
	if fields, ok := parseSimple(text); ok {
		return fields, nil
	}
	return parseAnyYAML(text)
}

func parseAnyYAML(text string) (map[string]any, *Error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, extra yaml.Node
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(&extra); err == nil {
			return nil, errorAt(extra.Line, "YAML front matter: a second document starts here")
		}
	}
	if !errors.Is(err, io.EOF) {
		parts := yamlMessage.FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(parts[1])
		return nil, errorAt(max(line, 1), "YAML front matter: %s", parts[2])
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return map[string]any{}, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, errorAt(root.Line, `YAML front matter must be lines of "key: value"`)
	}
	reader := yamlReader{budget: 2*len(text) + maxAliased}
	return reader.mapping(root, 0)
}

type yamlReader struct{ budget int }

func (r *yamlReader) value(node *yaml.Node, depth int) (any, *Error) {
	if r.budget -= len(node.Value) + 2; r.budget < 0 {
		return nil, errorAt(node.Line, "YAML front matter: aliases expand to more than %d MiB", maxAliased>>20)
	}
	if depth > maxDepth {
		return nil, errorAt(node.Line, "YAML front matter: values are nested more than %d deep", maxDepth)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return r.mapping(node, depth)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var failure *Error
			if list[i], failure = r.value(item, depth+1); failure != nil {
				return nil, failure
			}
		}
		return list, nil
	default:
		return yamlScalar(node), nil
	}
}

func (r *yamlReader) mapping(node *yaml.Node, depth int) (map[string]any, *Error) {
	fields := make(map[string]any, len(node.Content)/2+1)
	var merged []any
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(key.Line, "YAML front matter: a key must be text; put quotes around a value that starts with {")
		}
		if _, taken := fields[key.Value]; taken {
			return nil, errorAt(key.Line, "YAML front matter: the key %q is given twice", key.Value)
		}
		r.budget -= len(key.Value)
		value, failure := r.value(node.Content[i+1], depth+1)
		list, isList := value.([]any)
		switch {
		case failure != nil:
			return nil, failure
		case key.Tag != "!!merge":
			fields[key.Value] = value
		case isList:
			merged = append(merged, list...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		defaults, ok := source.(map[string]any)
		if !ok {
			return nil, errorAt(node.Line, "YAML front matter: << can only merge maps")
		}
		for key, value := range defaults {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
	return fields, nil
}

// Postcodes and telephone numbers look like integers, and would lose their first character.
var yamlDigits = regexp.MustCompile(`^(\+|-?0)\d+$`)

func yamlScalar(node *yaml.Node) any {
	quoted := node.Style != 0 && node.Tag == "!!str"
	switch {
	case quoted || yamlDigits.MatchString(node.Value):
		return node.Value
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool":
		return strings.EqualFold(node.Value, "true")
	case node.Tag == "!!int" || node.Tag == "!!float":
		return number(node.Value)
	}
	return isoDate(node.Value)
}
