package contenttype

// JSON is any value, with every digit of its numbers.
var JSON = &Kind{Name: "JSON", conform: func(_ *Field, item string) (string, error) { return item, nil }}
