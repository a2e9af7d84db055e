package contenttype

// Boolean is true or false. False sorts first.
var Boolean = &Kind{
	Name: "Boolean",
	key:  func(out []byte, item string) []byte { return append(out, item[0]) },
	conform: func(_ *Field, item string) (string, error) {
		if item != "true" && item != "false" {
			return "", expected("true or false", item)
		}
		return item, nil
	},
}
