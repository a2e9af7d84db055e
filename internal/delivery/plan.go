package delivery

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vektah/gqlparser/v2/ast"

	"treecms/internal/gqlserver"
)

// stepBytes is about what a plan holds for each selection that it has compiled.
const stepBytes = 160

// plan is a compiled operation. It grows as requests meet further concrete types, and further values of the variables
// of @skip and @include: all the combinations together can be exponentially many.
type plan struct {
	schema     *schema
	root       ast.SelectionSet
	conditions []string // the variables of @skip and @include
	variants   sync.Map // a byte for each condition -> *variant
	// Once it has compiled more steps than its allowance, the plan starts afresh.
	steps     atomic.Int64
	allowance int64
}

// variant is a plan for one set of values of its conditions.
type variant struct {
	plan    *plan
	holding map[string]bool
	root    *selection

	mu         sync.Mutex
	selections map[string]*selection // by the positions of the fields that they are merged from
}

// selection is the merged selection sets of the fields with one response key.
type selection struct {
	variant *variant
	sets    []ast.SelectionSet
	shapes  atomic.Pointer[shape]
}

// shape is a selection for one object type.
type shape struct {
	object string
	fields []field
	next   *shape
}

// field is one key of a response object.
type field struct {
	key       string // as JSON, with its colon, and with a comma before it unless it is the first
	resolve   resolver
	selection *selection // nil for a leaf
	typ       *ast.Type
	written   []*ast.Field // they agree in name and arguments
}

// Plan implements gqlserver.Planner.
func (s *schema) Plan(_ *ast.QueryDocument, operation *ast.OperationDefinition) (any, int, error) {
	p := &plan{schema: s, root: operation.SelectionSet}
	selections := p.survey(p.root)
	// Room for each selection in several types or variants.
	p.allowance = int64(min(64+selections*(4+min(len(s.types.Types), 12)), 4*gqlserver.MaxSelections))
	return p, int(p.allowance) * stepBytes, nil
}

// survey finds the conditions, and returns the number of selections with each spread written out.
func (p *plan) survey(set ast.SelectionSet) int {
	count := len(set)
	for _, s := range set {
		directives, _, inner := parts(s)
		for _, d := range directives {
			if v := d.Arguments.ForName("if").Value; v.Kind == ast.Variable && !slices.Contains(p.conditions, v.Raw) {
				p.conditions = append(p.conditions, v.Raw)
			}
		}
		count += p.survey(inner)
	}
	return count
}

func parts(s ast.Selection) (directives ast.DirectiveList, typeCondition string, inner ast.SelectionSet) {
	switch s := s.(type) {
	case *ast.Field:
		return s.Directives, "", s.SelectionSet
	case *ast.InlineFragment:
		return s.Directives, s.TypeCondition, s.SelectionSet
	case *ast.FragmentSpread:
		return s.Directives, s.Definition.TypeCondition, s.Definition.SelectionSet
	}
	return nil, "", nil
}

// rootFor returns the operation's selection under a request's variables.
func (p *plan) rootFor(variables map[string]any) *selection {
	key := make([]byte, len(p.conditions))
	for i, name := range p.conditions {
		if variables[name] == true {
			key[i] = 1
		}
	}
	if known, ok := p.variants.Load(string(key)); ok {
		return known.(*variant).root
	}
	v := &variant{plan: p, holding: map[string]bool{}, selections: map[string]*selection{}}
	for i, name := range p.conditions {
		v.holding[name] = key[i] == 1
	}
	v.root = &selection{variant: v, sets: []ast.SelectionSet{p.root}}
	p.variants.Store(string(key), v)
	p.grew(2 + len(key))
	return v.root
}

func (p *plan) grew(steps int) {
	if p.steps.Add(int64(steps)) > p.allowance {
		p.steps.Store(0)
		p.variants.Clear()
	}
}

// compiled returns the shape for an object type, or nil if no request has needed it yet.
func (s *selection) compiled(object string) *shape {
	known := s.shapes.Load()
	for known != nil && known.object != object {
		known = known.next
	}
	return known
}

// compile returns the shape for an object type, and how many selections it went through.
func (s *selection) compile(object string) (*shape, int) {
	v := s.variant
	v.mu.Lock()
	defer v.mu.Unlock()
	if known := s.compiled(object); known != nil {
		return known, 0
	}
	c := collector{variant: v, object: v.plan.schema.ast.Types[object], byKey: map[string]int{}, spread: map[string]bool{}}
	for _, set := range s.sets {
		c.collect(set)
	}
	result := &shape{object: c.object.Name, fields: make([]field, len(c.groups)), next: s.shapes.Load()}
	separator := ""
	for i, group := range c.groups {
		// The type is the object's own, which may be narrower than that of the interface in which the field is written.
		typ := group[0].Definition.Type
		if own := c.object.Fields.ForName(group[0].Name); own != nil {
			typ = own.Type
		}
		result.fields[i] = field{separator + `"` + group[0].Alias + `":`, v.plan.schema.resolver(object, group[0].Name), v.merge(group), typ, group}
		separator = ","
	}
	s.shapes.Store(result)
	v.plan.grew(1 + c.steps)
	return result, c.steps
}

// merge returns the selection below fields with one key. All the types that collect the same fields share it.
func (v *variant) merge(group []*ast.Field) *selection {
	if len(group[0].SelectionSet) == 0 {
		return nil
	}
	var key []byte
	sets := make([]ast.SelectionSet, len(group))
	for i, f := range group {
		key, sets[i] = binary.AppendUvarint(key, uint64(f.Position.Start)), f.SelectionSet
	}
	if v.selections[string(key)] == nil {
		v.selections[string(key)] = &selection{variant: v, sets: sets}
	}
	return v.selections[string(key)]
}

// collector is the specification's CollectFields.
type collector struct {
	*variant
	object *ast.Definition
	groups [][]*ast.Field
	byKey  map[string]int
	spread map[string]bool
	steps  int
}

func (c *collector) collect(set ast.SelectionSet) {
	c.steps += len(set)
	for _, s := range set {
		directives, typeCondition, inner := parts(s)
		if slices.ContainsFunc(directives, c.excludes) || !c.applies(typeCondition) {
			continue
		}
		switch s := s.(type) {
		case *ast.Field:
			if i, ok := c.byKey[s.Alias]; ok {
				c.groups[i] = append(c.groups[i], s)
			} else {
				c.byKey[s.Alias], c.groups = len(c.groups), append(c.groups, []*ast.Field{s})
			}
		case *ast.FragmentSpread:
			if !c.spread[s.Name] {
				c.spread[s.Name] = true
				c.collect(inner)
			}
		default:
			c.collect(inner)
		}
	}
}

// excludes takes @skip or @include: validation allows no other directive on a selection.
func (c *collector) excludes(d *ast.Directive) bool {
	value := d.Arguments.ForName("if").Value
	holds := value.Raw == "true"
	if value.Kind == ast.Variable {
		holds = c.holding[value.Raw]
	}
	return holds == (d.Name == "skip")
}

func (c *collector) applies(typeCondition string) bool {
	return typeCondition == "" || typeCondition == c.object.Name || slices.Contains(c.plan.schema.ast.PossibleTypes[typeCondition], c.object)
}
