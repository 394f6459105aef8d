package source_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

func Example() {
	ctx := context.Background()
	table := source.Table{
		Columns: []string{"id", "price", "tags"},
		Key:     []string{"id"},
		Rows: [][]any{
			{1, 9.5, []string{"new"}},
			{2, nil, []string{}},
		},
	}
	inventory, err := table.Discover(ctx)
	if err != nil {
		panic(err)
	}
	read, err := sourcetest.Read(ctx, inventory.Datasets[0], source.ReadOptions{})
	fmt.Println(read.Tagged(), err)
	// Output: [[integer:1 float:9.5 nested:["new"]] [integer:2 <null> nested:[]]] <nil>
}

func readTable(t *testing.T, table source.Table) (sourcetest.Table, error) {
	t.Helper()
	inventory, err := table.Discover(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return sourcetest.Read(t.Context(), inventory.Datasets[0], source.ReadOptions{ChunkBytes: 16})
}

func TestTableValues(t *testing.T) {
	type label string
	when := time.Date(2024, 1, 2, 8, 0, 0, 9900000, time.FixedZone("", 8*3600))
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "<null>"},
		{(*sql.NullString)(nil), "<null>"},
		{[]byte(nil), "<null>"},
		{sql.NullInt64{}, "<null>"},
		{"", "text:"},
		{label("é"), "text:é"},
		{[]byte{}, `bytes:\x`},
		{[2]byte{0xff, 0}, `bytes:\xff00`},
		{true, "bool:true"},
		{int8(-128), "integer:-128"},
		{uint64(math.MaxUint64), "integer:18446744073709551615"},
		{new(big.Int).Lsh(big.NewInt(1), 70), "integer:1180591620717411303424"},
		{float32(0.1), "float:0.1"},
		{0.30000000000000004, "float:0.30000000000000004"},
		{json.Number("1.50"), "decimal:1.50"},
		{&when, "instant:2024-01-02T00:00:00.0099Z"},
		{sql.Null[string]{V: "x", Valid: true}, "text:x"},
		{record.Value{Tag: record.Date, Data: []byte("2024-01-02")}, "date:2024-01-02"},
		{record.Value{Tag: record.Missing}, "<missing>"},
		{json.RawMessage(`{"b": 90071992547409931, "a": null}`), `nested:{"a":null,"b":90071992547409931}`},
		{map[int]bool{2: true, 10: false}, `nested:{"10":false,"2":true}`},
		{map[string]any{"k": []any{1, nil, math.NaN(), when, []byte{1}}}, `nested:{"k":[1,null,"NaN","2024-01-02T00:00:00.0099Z","\\x01"]}`},
	} {
		got, err := readTable(t, source.Table{Columns: []string{"v"}, Rows: [][]any{{c.value}}})
		if err != nil || len(got.Rows) != 1 || got.Tagged()[0][0] != c.want {
			t.Errorf("%#v: got %v, %v, %v; want %s", c.value, got.Tagged(), got.Lost, err, c.want)
		}
	}
}

func TestTableLosesBadRows(t *testing.T) {
	cycle := []any{nil}
	cycle[0] = cycle
	for i, row := range [][]any{
		{1},
		{1, 2, 3},
		{1, "private\xff"},
		{1, []string{"private\xff"}},
		{1, map[string]int{"private\xff": 1}},
		{1, map[float64]int{1: 1}},
		{1, struct{ private int }{}},
		{1, complex(1, 1)},
		{1, json.RawMessage(`{"private"`)},
		{1, json.Number(`"private"`)},
		{1, record.Value{Tag: record.Dynamic}},
		{1, make([]byte, record.MaxCellBytes+1)},
		{1, cycle},
	} {
		got, err := readTable(t, source.Table{Columns: []string{"id", "v"}, Rows: [][]any{{0, "a"}, row, {2, "c"}}})
		if err != nil || fmt.Sprint(got.Strings()) != "[[0 a] [2 c]]" || len(got.Lost) != 1 || got.Lost[0].Line != 2 {
			t.Fatalf("case %d: got %v, lost %v, %v", i, got.Strings(), got.Lost, err)
		}
		if message := got.Lost[0].Err.Error(); strings.Contains(message, `"private`) {
			t.Errorf("case %d quotes its cell: %s", i, message)
		}
	}
}

// count yields n rows through one slice, and then end if it is an error.
func count(n int, end error) source.Table {
	return source.Table{Columns: []string{"n"}, Stream: func(yield func([]any, error) bool) {
		row := []any{nil}
		for i := range n {
			row[0] = i
			if !yield(row, nil) {
				return
			}
		}
		if end != nil {
			yield(nil, end)
		}
	}}
}

func TestTableStream(t *testing.T) {
	for _, end := range []error{nil, io.EOF} {
		got, err := readTable(t, count(100, end))
		if !errors.Is(err, end) || len(got.Rows) != 100 || got.Strings()[42][0] != "42" || got.Lines[99] != 100 {
			t.Errorf("ending with %v: got %v, %v", end, got.Strings(), err)
		}
	}
}

func TestTableCancel(t *testing.T) {
	defer goleak.VerifyNone(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	inventory, _ := count(math.MaxInt, nil).Discover(ctx)
	r, _ := inventory.Datasets[0].Open(ctx, source.ReadOptions{})
	if _, err := r.Next(ctx); err != nil {
		t.Fatal(err)
	}
	cancel()
	if _, err := r.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func TestTableRefused(t *testing.T) {
	for _, table := range []source.Table{{}, {Columns: []string{"a"}, Key: []string{"b"}}} {
		if _, err := table.Discover(t.Context()); !errors.As(err, new(*source.RefusedError)) {
			t.Errorf("%v: got %v", table, err)
		}
	}
}
