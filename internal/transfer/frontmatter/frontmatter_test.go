package frontmatter_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"treecms/internal/transfer/frontmatter"
)

func parse(t rapid.TB, file string) (fields, body string) {
	t.Helper()
	doc, err := frontmatter.Parse([]byte(file))
	if err != nil {
		t.Fatalf("%q: %v", file, err)
	}
	encoded, err := json.Marshal(doc.Fields)
	if err != nil {
		t.Fatalf("%q: %v", file, err)
	}
	return string(encoded), doc.Body
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	const huge = "123456789012345678901234567890"
	for format, values := range map[string]map[string]string{
		"---\nv: %s\n---\n": {
			"3.10": "3.10", "9007199254740993": "9007199254740993", huge: huge, "-.5": "-0.5", "1_000": "1000", "0x1F": "31",
			"01234": `"01234"`, "+4930123": `"+4930123"`, "1.2.3": `"1.2.3"`, ".inf": `".inf"`, "'7'": `"7"`, "!!str 7": `"7"`,
			"no": `"no"`, "True": "true", "~": "null", "": "null", "[]": "[]", "{1: a}": `{"1":"a"}`, "|\n  a \n  b": `"a \nb\n"`,
			"2024-03-09": `"2024-03-09"`, "2024-3-9": `"2024-03-09"`, "'2024-3-9'": `"2024-3-9"`,
			"2024-03-09 8:05":             `"2024-03-09T08:05:00"`,
			"2024-03-09 23:30:00 -0700":   `"2024-03-09T23:30:00-07:00"`,
			"2024-03-09t23:30:00.50z":     `"2024-03-09T23:30:00.50Z"`,
			"[&a {x: 1}, {<<: *a, y: 2}]": `[{"x":1},{"x":1,"y":2}]`,
		},
		"+++\nv = %s\n+++\n": {
			"3.10": "3.10", "9_007_199_254_740_993": "9007199254740993", "+5": "5", "0o17": "15", "nan": `"nan"`,
			"2024-03-09": `"2024-03-09"`, "2024-03-09 23:30:00+09:00": `"2024-03-09T23:30:00+09:00"`,
			"2024-03-09T23:30:00": `"2024-03-09T23:30:00"`, "07:30:00": `"07:30:00"`,
			`[1, {a.b = "é\n"}, false]`: `[1,{"a":{"b":"é\n"}},false]`,
		},
		`{"v": %s}`: {"3.10": "3.10", huge: huge, `[{}, [], null]`: "[{},[],null]"},
	} {
		for written, want := range values {
			file := fmt.Sprintf(format, written)
			if got, _ := parse(t, file); got != `{"v":`+want+"}" {
				t.Errorf("%q gave %s, want v = %s", file, got, want)
			}
		}
	}
}

func TestTOMLTablesNest(t *testing.T) {
	got, _ := parse(t, "+++\n[a.b]\nc = 1\n[[m]]\nn = 1\n[[m]]\nn = 2\n[m.p]\nq = 3\n[a]\nd = 4\n+++\n")
	if want := `{"a":{"b":{"c":1},"d":4},"m":[{"n":1},{"n":2,"p":{"q":3}}]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameFields(t *testing.T) {
	const body = "\nText  \r\n---\n"
	for _, matter := range []string{
		"---\ntitle: Café\ntext: |\n  a\n---\n", "---\ntitle: Café\ntext: \"a\\n\"\n...\n",
		"+++\ntitle = 'Café'\ntext = '''\na\n'''\n+++\n", "{\n\"title\": \"Café\", \"text\": \"a\\n\"\n}\n",
	} {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(matter + body)
		for _, file := range []string{
			matter + body, "\uFEFF" + matter + body, "\n \r\n" + matter + body, wide,
			strings.ReplaceAll(matter, "\n", "\r\n") + body, strings.TrimSuffix(matter, "\n") + " \t\n" + body,
		} {
			if fields, got := parse(t, file); fields != `{"text":"a\n","title":"Café"}` || got != body {
				t.Errorf("%q gave %s and %q", file, fields, got)
			}
		}
	}
}

func TestAFileWithoutFrontMatterIsAllBody(t *testing.T) {
	for _, file := range []string{"", "\n\n# Title\n---\na: b\n---\n", "{{< note >}}", "{% include a %}", "{/* note */}", "----\n"} {
		if fields, body := parse(t, file); fields != "{}" || body != file {
			t.Errorf("%q gave %s and %q", file, fields, body)
		}
	}
}

func TestTheBodySurvivesByteForByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		matter := rapid.SampledFrom([]string{"---\n\n---\n", "---\r\na: 1\r\n---\r\n", "+++\na = 1\n+++\n", "{}\n"}).Draw(t, "matter")
		body := rapid.StringMatching(`(---|\+\+\+|\r|\n| |\t|[^\x00])*`).Draw(t, "body")
		if _, got := parse(t, matter+body); got != body {
			t.Fatalf("got %q", got)
		}
	})
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	bomb := "---\na: &a [" + strings.Repeat("xxxxxxxx,", 200) + "]\nb: &b [" + strings.Repeat("*a,", 200) + "]\nc: [" + strings.Repeat("*b,", 200) + "]\n---\n"
	for _, c := range []struct {
		file  string
		line  int
		cause string
	}{
		{"\n\n---\ntitle: a\n", 3, "no closing ---"},
		{"---\na: 1\ntitle: a: b\n---\n", 3, "mapping values"},
		{"\r\n---\r\na: 1\r\na: 2\r\n---\r\n", 4, `"a" is given twice`},
		{"---\n---\ndraft: true\n---\n", 2, "doubled"},
		{"---\ndraft:\u00a0true\n---\n", 2, "no-break space"},
		{"---\njust words\n---\n", 2, "key: value"},
		{"---\ntitle: {{ .Name }}\n---\n", 2, "put quotes"},
		{"---\na: 1\n--- # more\ndraft: true\n---\n", 3, "second document"},
		{"---\na: &a [*a]\n---\n", 2, "nested"},
		{bomb, 2, "aliases expand"},
		{"+++\na = 1\nb = oops\n+++\n", 3, "TOML"},
		{"+++\na = 1\na = 2\n+++\n", 3, "already"},
		{"{\n\"a\": 1,\n\"a\": 2}", 3, `"a" is given twice`},
		{"{\n\"a\": 1", 2, "no closing }"},
		{"{\ndraft: true\n}", 2, "JSON"},
		{"---\ntitle: Caf\xe9\n---\n", 2, "UTF-8"},
	} {
		_, err := frontmatter.Parse([]byte(c.file))
		got, ok := errors.AsType[*frontmatter.Error](err)
		if !ok || got.Line != c.line || !strings.Contains(got.Message, c.cause) {
			t.Errorf("%.60q: got %v, want line %d and %q", c.file, err, c.line, c.cause)
		}
	}
}
