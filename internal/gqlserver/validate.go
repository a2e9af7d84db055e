package gqlserver

import (
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"treecms/internal/fault"
)

// specifiedRules are the rules of the GraphQL specification, with the pairwise one bounded.
var specifiedRules = func() []validator.Rule {
	byName := rules.NewDefaultRules().GetInner()
	overlap := rules.NewOverlappingFieldsCanBeMergedRule(rules.OverlappingFieldsCanBeMergedLimits{
		MaxComparisons: maxOverlapComparisons,
		MaxConflicts:   maxValidationErrors,
	})
	byName[overlap.Name] = overlap.RuleFunc
	var ordered []validator.Rule
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		ordered = append(ordered, validator.Rule{Name: name, RuleFunc: byName[name]})
	}
	return ordered
}()

// validate checks the document against the schema and makes it ready to run.
func validate(schema *ast.Schema, doc *document) error {
	found := literals{doc: doc}
	var fields []*ast.Field
	survey := validator.Rule{Name: "Literals", RuleFunc: func(events *validator.Events, report validator.AddErrFunc) {
		events.OnValue(func(walker *validator.Walker, value *ast.Value) { found.visit(walker, value, report) })
		events.OnField(func(_ *validator.Walker, field *ast.Field) { fields = append(fields, field) })
	}}
	if errs := applyRules(schema, doc.ast, survey); errs != nil {
		return errs
	}
	if errs := applyRules(schema, doc.ast, specifiedRules...); errs != nil {
		return errs
	}
	found.finish()
	// gqlgen merges two selections of one response key only if their parent types are related, and
	// otherwise drops the second. Without parent types it always merges, as the specification says.
	for _, field := range fields {
		field.ObjectDefinition = nil
	}
	return nil
}

// enoughErrors unwinds gqlparser's walk, which has no other way to stop early.
type enoughErrors struct{}

func applyRules(schema *ast.Schema, doc *ast.QueryDocument, list ...validator.Rule) (errs gqlerror.List) {
	defer func() {
		if reason := recover(); reason != nil && reason != (enoughErrors{}) {
			panic(reason)
		}
	}()
	var events validator.Events
	for _, rule := range list {
		rule.RuleFunc(&events, func(options ...validator.ErrorOption) {
			if len(errs) == maxValidationErrors {
				stopped := Exceeded("validation stopped: the query", maxValidationErrors, "errors")
				errs = slices.Insert(errs, 0, shown(stopped))
				panic(enoughErrors{})
			}
			err := &gqlerror.Error{Rule: rule.Name}
			for _, option := range options {
				option(err)
			}
			errs = append(errs, coded(err, validationCode(err)))
		})
	}
	validator.Walk(schema, doc, &events)
	return errs
}

func validationCode(err *gqlerror.Error) fault.Code {
	if err.Rule == rules.MaxIntrospectionDepth.Name || strings.HasPrefix(err.Message, "Validation of overlapping fields stopped") {
		return fault.LimitExceeded
	}
	return fault.BadRequest
}
