package gqlserver

import "treecms/internal/fault"

// Limits on a request, checked before it runs.
const (
	// MaxRequestBytes bounds a POST body or a URL's query string.
	MaxRequestBytes = 16 << 20
	// MaxQueryBytes bounds the query text.
	MaxQueryBytes = 64 << 10
	// MaxDepth bounds the nesting of fields.
	MaxDepth = 32
	// MaxSelections bounds the fields and fragments of an operation, with each spread written out.
	MaxSelections = 10_000
	// MaxIntrospectionSelections bounds those of them below __schema and __type. The standard
	// introspection query has about 250.
	MaxIntrospectionSelections = 1000
	// MaxDocumentElements bounds the selections, directives and values of all operations and fragments
	// together, with each spread written out. Validation takes time in proportion to this.
	MaxDocumentElements = 200_000
	// MaxValueDepth bounds the nesting of a request's JSON and of literals.
	MaxValueDepth = 128
	// MaxJSONValues bounds the values in a request's JSON, each of which costs far more decoded than sent.
	MaxJSONValues = 1_000_000
)

// Limits on a response, checked while it is made. An executor that bypasses
// OperationContext.ResolverMiddleware must keep to the first two itself.
const (
	// MaxResponseFields bounds the fields of all objects in a response.
	MaxResponseFields = 1_000_000
	// MaxResponseBytes bounds its keys, strings and JSON values.
	MaxResponseBytes = 128 << 20
	// MaxErrors bounds the errors listed. Past it, only the first error of each further code is kept.
	MaxErrors = 100
)

// Limits on validation, which stops at either.
const (
	maxValidationErrors   = 20
	maxOverlapComparisons = 100_000
)

// Exceeded returns the error for something that is past a limit.
func Exceeded(what string, limit int, unit string) *fault.Error {
	return fault.New(fault.LimitExceeded, "%s exceeds the limit of %d %s", what, limit, unit)
}
