package gqlserver_test

import (
	"strings"
	"testing"

	"treecms/internal/fault"
)

func TestValuesReachResolversExactly(t *testing.T) {
	f := newFixture(t)
	const exact = `[[],{},1e999,-0.10,123456789012345678901234567890]`
	for _, test := range []struct{ query, variables, want string }{
		{"{echo(json:" + exact + ")}", "{}", `{"json":` + exact + `}`},
		{"query($v:JSON){echo(json:$v)}", `{"v":` + exact + `}`, `{"json":` + exact + `}`},
		{"query($v:JSON=" + exact + "){echo(json:$v)}", "{}", `{"json":` + exact + `}`},
		{"{echo(json:[]) echo(json:[])}", `{"[]":"forged"}`, `{"json":[]}`},
		{"{echo(jsons:[1.10,[]])}", "{}", `{"jsons":[1.10,[]]}`},
		{"{...F} fragment F on Query{echo(json:{a:1.0,b:[]})}", "{}", `{"json":{"a":1.0,"b":[]}}`},
		{"query($v:JSON){echo(json:{a:$v,b:2})}", `{"v":1.50}`, `{"json":{"a":1.50,"b":2}}`},
		{`query($v:[Box!]={label:"a",data:1e999}){echo(boxes:$v)}`, "{}", `{"boxes":[{"data":1e999,"label":"a","size":3}]}`},
		{"query($v:Int){echo(int:$v)}", `{"v":-2147483648}`, `{"int":-2147483648}`},
		{"query($v:Int){echo(int:$v)}", `{"v":2.0}`, `{"int":2}`},
		{"query($v:Int){echo(int:$v)}", `{}`, `{}`},
		{"query($v:Int=1){echo(int:$v)}", `{"v":null}`, `{"int":null}`},
		{"query($v:Float=1){echo(float:$v)}", `{}`, `{"float":1}`},
		{"query($v:Pick){echo(pick:$v)}", `{"v":{"id":7}}`, `{"pick":{"id":"7"}}`},
		{"query($v:Color){echo(color:$v)}", `{"v":"RED"}`, `{"color":"RED"}`},
	} {
		got := f.send(post(body(test.query, test.variables)))
		if string(got.Data) != `{"echo":`+test.want+"\n}" {
			t.Errorf("%s with %s: %s", test.query, test.variables, got)
		}
	}
}

func TestValuesOfTheWrongTypeAreRefusedByName(t *testing.T) {
	f := newFixture(t)
	for _, test := range []struct{ argument, typ, value, message string }{
		{"int", "Int", "2147483648", "$v: expected Int"},
		{"int", "Int", "1.5", "expected Int"},
		{"int", "Int", `"1"`, "expected Int"},
		{"int", "Int!", "null", "expected Int!, found null"},
		{"float", "Float", "1e999", "expected Float"},
		{"id", "ID", "1.5", "expected ID"},
		{"text", "String", "1", "expected String"},
		{"flag", "Boolean", `"true"`, "expected Boolean"},
		{"color", "Color", `"red"`, "expected Color"},
		{"pick", "Pick", "{}", "exactly one"},
		{"pick", "Pick", `{"id":1,"color":"RED"}`, "exactly one"},
		{"pick", "Pick", `{"id":null}`, "must not be null"},
		{"pick", "Pick", `"x"`, "expected Pick"},
		{"boxes", "[Box!]", `[{"label":"a"},{}]`, "$v.1.label: a value of type String! is required"},
		{"boxes", "[Box!]", `{"label":"a","Size":1}`, `no field "Size"`},
	} {
		got := f.send(post(body("query($v:"+test.typ+"){echo("+test.argument+":$v)}", `{"v":`+test.value+`}`)))
		if !got.refused(fault.BadRequest, test.message) || got.Data != nil {
			t.Errorf("%s as %s: %s", test.value, test.typ, got)
		}
	}
	for _, query := range []string{
		"{echo(int:2147483648)}", "{echo(float:1e999)}", "{echo(json:1) echo(json:2)}", `{echo(text:"\ud83d")}`,
		"query($v:Boolean=true){thing @include(if:$v){name}}",
	} {
		if got := f.send(post(body(query, `{"v":null}`))); !got.refused(fault.BadRequest, "") || got.Data != nil {
			t.Errorf("%s: %s", query, got)
		}
	}
}

func TestADefaultStaysInItsOwnOperation(t *testing.T) {
	const query = "query A($v:Int){...F} query B($v:Int=5){...F} fragment F on Query{echo(json:{v:$v})}"
	f := newFixture(t)
	for name, want := range map[string]string{"A": `{"json":{}}`, "B": `{"json":{"v":5}}`} {
		if got := f.send(get("query", query, "operationName", name)); !strings.Contains(string(got.Data), want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestSelectionsOnUnrelatedInterfacesMerge(t *testing.T) {
	got := newFixture(t).query("{thing{... on Left{self{name}} ... on Right{self{other}}}}")
	if string(got.Data) != `{"thing":{"self":{"name":"name","other":"other"}}}` {
		t.Error(got)
	}
}
