package asset

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	svgType       = "image/svg+xml"
	byteOrderMark = "\ufeff"
)

// brands are the media types of ISO base media files, by the start of a brand, most specific first.
var brands = [][2]string{
	{"avif", "image/avif"}, {"avis", "image/avif"}, {"hei", "image/heic"}, {"qt", "video/quicktime"}, {"M4A", "audio/mp4"},
	{"iso", "video/mp4"}, {"mp4", "video/mp4"}, {"M4V", "video/mp4"}, {"avc1", "video/mp4"}, {"dash", "video/mp4"},
}

// styleSheet matches the start of CSS: any comments, then an at-rule, or a selector and a declaration. Between the
// colon and its end a declaration has no brace, and no bare equals sign stands in a selector, which sets most code apart.
var styleSheet = regexp.MustCompile(`^(?:\s|/\*(?s:.*?)\*/)*(?:` +
	`@(?i:charset|import|media|font-face|layer|supports|namespace|(?:-webkit-)?keyframes|page|property|container|scope|view-transition|counter-style)[\s"'({]` +
	`|(?:` + selector + `\{\s*\}\s*)*(?:` + selector + `\{(?:\s|/\*(?s:.*?)\*/)*)+[-\w]+\s*:[^;{}]*[;}])`)

const selector = `(?:[-\w.#*:&\\\x{80}-\x{10FFFF}]|\[[^\]]*\])(?:[-\w\s.#*:&\\,>+~()%@/\x{80}-\x{10FFFF}]|\[[^\]]*\])*`

// sniff returns the media type of a file from its first chunk. The type is part of the manifest, so another
// answer for the same bytes is another ID. No answer is ever a type that a browser runs as a script.
func sniff(start []byte) string {
	if found := brandOf(start); found != "" {
		return found
	}
	if svgRoot(bytes.NewReader(start)) != nil {
		return svgType
	}
	// The standard table takes any file with a byte order mark for plain text.
	text := bytes.TrimPrefix(start, []byte(byteOrderMark))
	standard, _, _ := strings.Cut(http.DetectContentType(text), ";")
	switch {
	case standard == "application/octet-stream" && bytes.HasPrefix(start, []byte("fLaC")):
		return "audio/flac"
	case standard == "image/bmp" && utf8.Valid(start) && bytes.IndexByte(start, 0) < 0: // its signature is just "BM"
		return "text/plain"
	case standard == "text/plain" && bytes.HasPrefix(text, []byte("WEBVTT")):
		return "text/vtt"
	case standard == "text/plain" && styleSheet.Match(text):
		return "text/css"
	}
	return standard
}

func brandOf(start []byte) string {
	if len(start) < 16 || string(start[4:8]) != "ftyp" {
		return ""
	}
	box := start[8:min(max(int64(binary.BigEndian.Uint32(start)), 12), int64(len(start)))]
	for _, known := range brands {
		for brand := range slices.Chunk(box, 4) {
			if bytes.HasPrefix(brand, []byte(known[0])) {
				return known[1]
			}
		}
	}
	return ""
}

// svgRoot returns the first element of an SVG file, or nil for any other file.
func svgRoot(file io.Reader) *xml.StartElement {
	decoder := xml.NewDecoder(io.LimitReader(file, chunkSize))
	decoder.Strict = false // drawing programs name the namespaces by entities
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return nil
		}
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local != "svg" {
				return nil
			}
			return &token
		case xml.CharData:
			if len(bytes.Trim(token, byteOrderMark+" \t\r\n")) > 0 {
				return nil
			}
		}
	}
}
