package contenttype

// Markdown is text that is kept byte for byte, and that readers can ask for as HTML.
var Markdown = &Kind{Name: "Markdown", Textual: true, conform: conformText, key: textKey, measure: measureText}
