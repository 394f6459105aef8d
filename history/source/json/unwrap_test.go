package json_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/json"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestRowsAt(t *testing.T) {
	const rows, two = `[{"id":1,"v":"]}\""},{"id":2,"v":[{}]}]`, `id|v / 1|]}" / 2|[{}]`
	for name, c := range map[string]struct {
		data, path, want string
		names            []string
		// advised is set if the file gets this very path as advice when it is read without one.
		advised bool
	}{
		"wrapped":      {data: `{"n":2,"x":{"data":[1]},"data":` + rows + `,"next":null}`, path: "data", want: two, advised: true},
		"two down":     {data: `{"meta":{"n":2},"result":{"items":` + rows + "}}\r\n\x1a", path: "result.items", want: two, advised: true},
		"as in jq":     {data: `{"a":[7,{"b":` + rows + `}]}`, path: ".a[1].b[]", want: two},
		"dotted key":   {data: `{"a.b":{"\u0063":` + rows + `}}`, path: "$.a.b.c", want: two},
		"pages":        {data: "{\"d\":[{\"id\":1}]}\n{\"d\":[]}\n{\"d\":[{\"id\":2}]}", path: "d", want: "id / 1 / 2"},
		"within lists": {data: `[{"d":[{"id":1}]},{"d":[{"id":2}]}]`, path: "d", want: "id / 1 / 2"},
		"no rows":      {data: `{"d":[ ]}`, path: "d", want: ""},
		"by key":       {data: `{"7":{"v":"a"},"8":{"v":"b"},"9":{ }}`, path: ".", want: "_key|v / 7|a / 8|b / 9|<missing>", advised: true},
		"GeoJSON": {data: `{"type":"FeatureCollection","features":[{"id":1,"geometry":{"coordinates":[[0,1]]}}]}`, path: "features",
			want: `id|geometry / 1|{"coordinates":[[0,1]]}`, advised: true},
		"list before": {data: `{"columns":["id","v"],"data":[[1,"a"],[2,[3]]]}`, path: "data", want: "id|v / 1|a / 2|[3]", advised: true},
		"list after":  {data: `{"rows":[[1,"a"]],"meta":[{"name":"id"},{"name":"id"}]}`, path: "rows", want: "id|id_2 / 1|a", advised: true},
		"no list":     {data: `[[1,"a"]]`, path: ".", want: "column_1|column_2 / 1|a"},
		"--names":     {data: `{"columns":["x","y"],"d":[[1,"a"]]}`, path: "d", names: []string{"id", `"`}, want: `id|" / 1|a`},
		"bad rows":    {data: "\n{\"x\":[\n],\"d\":[\n{\"a\":1},\n7,\n{\"a\":\nx},\n{\"a\":2}]}", path: "d", want: "a / 1 / 2 / !5 / !6"},
		"bad arrays":  {data: "[[1,\n2],\n[3,\n4,5],\n[6],\n[7,8]]", path: ".", want: "column_1|column_2 / 1|2 / 7|8 / !3 / !5"},
		"bad members": {data: "{\"a\":{\"v\":1},\n\"b\":2,\n\"c\":{\"_key\":1}}", path: ".", want: "_key|v / a|1 / !2 / !3"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, chunk := range []int{1, 13, 0} {
				table, err := read(json.Format{RowsAt: c.path, Names: c.names}, c.data, chunk)
				expect.NoError(t, err)
				expect.Equal(t, show(table), c.want)
				expect.Equal(t, slices.Equal(table.Header.Key, []string{"_key"}), strings.HasPrefix(c.want, "_key"))
			}
			if c.advised {
				whole := expect.Must(read(json.Format{}, c.data, 0))
				expect.Equal(t, len(whole.Rows), 1)
				expect.Says(t, errors.New(strings.Join(whole.Header.Notes, "")), "use --rows-at "+c.path)
			}
		})
	}
}

func TestOrdinaryRowsGetNoAdvice(t *testing.T) {
	for _, data := range []string{"{\"d\":[{}]}\n{\"d\":[{}]}", `{"tags":["a"],"u":{"id":1},"w":{"id":1}}`, `[{"d":[{}]}]`} {
		expect.Equal(t, len(expect.Must(read(json.Format{}, data, 0)).Header.Advice), 0)
	}
}

func TestRowsThatAreNotThereAreAFailure(t *testing.T) {
	for data, says := range map[string]string{
		`{"error":"busy"}`:                                 "line 1: there is no array or object at --rows-at d",
		"// rows\n{\"d\":[]}":                              "line 1: invalid JSON: a document must start",
		`{"d":null}`:                                       "no array or object",
		"{\"d\":[{\"a\":1}]}\n{\"error\":\"\"}":            "line 2: there is no array or object",
		`{"data":[{"a":1}]}`:                               "use --rows-at data",
		`{"d":[{"a":1}] "e":1}`:                            "expected a comma",
		`{"d":[{"a":1},]}`:                                 "expected a value",
		`{"d":[[1]],"cols":["a"]}{"cols":["b"],"d":[[2]]}`: "not the same as the first",
	} {
		_, err := read(json.Format{RowsAt: "d"}, data, 0)
		expect.Says(t, err, says)
	}
	const whole = "{\"x\":\"]}\",\"d\":[{\"a\":\"\\\\\"},\n{\"a\":[2]}],\"n\":10}"
	for n := range len(whole) {
		if _, err := read(json.Format{RowsAt: "d"}, whole[:n], 7); err == nil {
			t.Errorf("%q passed", whole[:n])
		}
	}
}

func TestALargeDocumentIsReadInChunks(t *testing.T) {
	const rows = 30_000
	data := `{"skipped":[` + strings.Repeat(`"x\\",`, rows) + `0],"d":[` + strings.Repeat(`{"a":"\"}"},`, rows-1) + `{"a":1}]}`
	f := json.Format{RowsAt: "d", Columns: []string{"a"}}
	r := expect.Must(f.Dataset(sourcetest.File("t.json", data)).Open(t.Context(), source.ReadOptions{ChunkBytes: 4096}))
	defer r.Close()
	var b source.Batch
	total := 0
	for {
		chunk, err := r.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		expect.NoError(t, err)
		b.Reset(1)
		chunk.Decode(&b)
		total += len(b.Lines)
		if len(b.Lines) > 400 {
			t.Fatalf("a chunk has %d rows", len(b.Lines))
		}
	}
	expect.Equal(t, total, rows)
}

func TestNearMisses(t *testing.T) {
	for column, want := range map[string]string{
		"Price": "[{Price price}]", "prise": "[{prise price}]", "User.id": "[{User.id user}]", "user.ID": "[{user.ID user.id}]",
		"user_id": "[]", "coupon": "[]", "user.plan": "[]", "price": "[]",
	} {
		file := sourcetest.File("t.json", `{"price":1,"user":{"id":7},"users":[]}`)
		r := expect.Must(json.Format{Columns: []string{column}}.Dataset(file).Open(t.Context(), source.ReadOptions{}))
		var b source.Batch
		b.Reset(1)
		expect.Must(r.Next(t.Context())).Decode(&b)
		expect.Equal(t, fmt.Sprint(b.NearMisses), want)
		expect.NoError(t, r.Close())
	}
}

// Whatever the text, the rows that are unwrapped depend on nothing but it.
func FuzzRowsAt(f *testing.F) {
	f.Add(`{"columns":["a"],"d":[[1],{"a":"\"]"}],"x":{"d":1}}`, uint8(3))
	f.Add("[{\"d\":{\"k\":{},\n\"l\":{\"a\":[]}}}]", uint8(9))
	f.Fuzz(func(t *testing.T, data string, chunk uint8) {
		whole, errWhole := read(json.Format{RowsAt: "d"}, data, 0)
		cut, errCut := read(json.Format{RowsAt: "d"}, data, int(chunk))
		if (errWhole == nil) != (errCut == nil) || errWhole == nil && len(whole.Lost) == 0 && show(whole) != show(cut) {
			t.Errorf("whole: %s, %v\nin chunks of %d: %s, %v", show(whole), errWhole, chunk, show(cut), errCut)
		}
		_, _ = read(json.Format{}, data, 0) // the search for wrapped rows must not panic
	})
}
