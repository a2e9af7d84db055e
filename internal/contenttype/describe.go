package contenttype

// ChildTypes returns the types that @children allows below a node of the type, and whether it has that directive.
func (t *Type) ChildTypes() (types []*Type, restricted bool) { return t.children, t.restricted }

// Check returns the arguments of a field's @check as they were written, with "" for one that is absent.
func (f *Field) Check() (least, most, pattern string) {
	if f.min != nil {
		least = f.min.text
	}
	if f.max != nil {
		most = f.max.text
	}
	if f.pattern != nil {
		pattern = f.pattern.String()
	}
	return least, most, pattern
}
