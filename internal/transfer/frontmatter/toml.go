package frontmatter

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML lets the decoder judge the text, then takes the values from the syntax tree, where
// floats and dates still have their digits.
func parseTOML(text string) (map[string]any, *Error) {
	data := []byte(text)
	if err := toml.Unmarshal(data, new(map[string]any)); err != nil {
		line := 1
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = located.Position()
		}
		return nil, errorAt(line, "TOML front matter: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	root := map[string]any{}
	current := root
	var parser unstable.Parser
	parser.Reset(data)
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			current = tomlTable(tomlOwner(root, node))
		case unstable.ArrayTable:
			owner, key := tomlOwner(root, node)
			list, _ := owner[key].([]any)
			current = map[string]any{}
			owner[key] = append(list, current)
		default:
			tomlSet(current, node)
		}
	}
	return root, nil
}

// tomlOwner follows a dotted key up to its last part.
func tomlOwner(table map[string]any, node *unstable.Node) (owner map[string]any, key string) {
	for parts := node.Key(); parts.Next(); {
		if key = string(parts.Node().Data); !parts.IsLast() {
			table = tomlTable(table, key)
		}
	}
	return table, key
}

// tomlTable finds or makes a table. An array of tables stands for its last one.
func tomlTable(owner map[string]any, key string) map[string]any {
	value := owner[key]
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[len(list)-1]
	}
	table, ok := value.(map[string]any)
	if !ok {
		table = map[string]any{}
		owner[key] = table
	}
	return table
}

func tomlSet(table map[string]any, pair *unstable.Node) {
	owner, key := tomlOwner(table, pair)
	owner[key] = tomlValue(pair.Value())
}

func tomlValue(node *unstable.Node) any {
	switch text := string(node.Data); node.Kind {
	case unstable.String:
		return text
	case unstable.Bool:
		return text == "true"
	case unstable.Integer, unstable.Float:
		return number(text)
	case unstable.Array:
		list := []any{}
		for items := node.Children(); items.Next(); {
			list = append(list, tomlValue(items.Node()))
		}
		return list
	case unstable.InlineTable:
		table := map[string]any{}
		for pairs := node.Children(); pairs.Next(); {
			tomlSet(table, pairs.Node())
		}
		return table
	default:
		return isoDate(text)
	}
}
