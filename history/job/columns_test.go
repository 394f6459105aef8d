package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/tests/deltalog"
	"github.com/pipewhy/pwhist/tests/expect"
)

// An order has a column for each way in which Parquet becomes record words.
type order struct {
	ID     int64    `parquet:"id"`
	Count  *int32   `parquet:"count"`
	Price  *float64 `parquet:"price"`
	Ratio  float32  `parquet:"ratio"`
	Status *string  `parquet:"status,dict"`
	Code   int64    `parquet:"code,dict"`
	Email  string   `parquet:"email,plain"`
	Note   *string  `parquet:"note"`
	Paid   bool     `parquet:"paid"`
	At     int64    `parquet:"at,timestamp(microsecond)"`
	Tags   []string `parquet:"tags,list"`
}

func someOrders(r *rand.Rand, first, n int) []order {
	orders := make([]order, n)
	nulls := r.IntN(4)
	longest := []int{9, 40, 600}[r.IntN(3)]
	for i := range orders {
		o := &orders[i]
		*o = order{
			ID: int64(first + i), Ratio: r.Float32(), Code: -r.Int64N(50), Email: strings.Repeat("é", r.IntN(longest)), Paid: r.IntN(2) == 0,
			At: r.Int64N(1e15), Tags: []string{"a", "b"}[:r.IntN(3)],
		}
		if r.IntN(3) >= nulls {
			o.Count = new(int32(r.Uint32()) >> r.IntN(32))
			o.Price = new(float64(r.IntN(1e6)) / 8)
			o.Status = new(strings.Repeat("s", r.IntN(longest)%50))
			o.Note = new(fmt.Sprint("note ", r.IntN(99)))
		}
	}
	return orders
}

func writeOrders(t *testing.T, r *rand.Rand, name string, orders []order) {
	expect.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	expect.NoError(t, parquetgo.WriteFile(name, orders, parquetgo.PageBufferSize(500+r.IntN(9000)), parquetgo.MaxRowsPerRowGroup(300+r.Int64N(2000))))
}

// A rewrapped source puts a wrapper around each chunk of another.
type rewrapped struct {
	source.Source
	wrap func(source.Chunk) source.Chunk
}

func (s rewrapped) Discover(ctx context.Context) (*source.Inventory, error) {
	inv, err := s.Source.Discover(ctx)
	if err != nil {
		return nil, err
	}
	open := inv.Datasets[0].Open
	inv.Datasets[0].Open = func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		r, err := open(ctx, opts)
		return rewrappedReader{r, s.wrap}, err
	}
	return inv, nil
}

type rewrappedReader struct {
	source.Reader
	wrap func(source.Chunk) source.Chunk
}

func (r rewrappedReader) Next(ctx context.Context) (source.Chunk, error) {
	chunk, err := r.Reader.Next(ctx)
	if errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	return r.wrap(chunk), err
}

// A foreignChunk is a wrapper that knows only the public interface.
type foreignChunk struct {
	source.Chunk
	decoded *atomic.Int64
}

func (c foreignChunk) Decode(b *source.Batch) {
	c.Chunk.Decode(b)
	c.decoded.Add(int64(len(b.Lines)))
}

// A passingChunk counts only the rows that could not be had as columns.
type passingChunk struct{ foreignChunk }

func (c passingChunk) Inner() (source.Chunk, []direct.Column) { return c.Chunk, nil }
func (passingChunk) Finish(*source.Batch)                     {}

// bothWays captures a job as rows and then as it likes, and requires equal results.
// It returns how many rows were decoded the second time.
func bothWays(t *testing.T, body string) int64 {
	t.Helper()
	s := openStore(t)
	var asRows, decoded atomic.Int64
	var results []string
	for _, wrap := range []func(source.Chunk) source.Chunk{
		func(c source.Chunk) source.Chunk { return foreignChunk{c, &asRows} },
		func(c source.Chunk) source.Chunk { return passingChunk{foreignChunk{c, &decoded}} },
	} {
		q := must(jobFrom(t, body).Request(variables(map[string]string{"SECRET": "orders.parquet"})))(t)
		q.Sources[0].Source = rewrapped{q.Sources[0].Source, wrap}
		c := must(s.Capture(t.Context(), q))(t)
		results = append(results, fmt.Sprintf("%+v", c.Datasets))
		expect.Equal(t, asRows.Load(), int64(c.Datasets[0].Rows))
		expect.Equal(t, asRows.Load() > 0, true)
	}
	expect.Equal(t, results[1], results[0])
	if strings.Contains(body, "key:") {
		wantStatus(t, must(s.Diff(t.Context(), history.Between{}, history.CompareOptions{}))(t), compare.Same)
	}
	return decoded.Load()
}

func TestColumnsGiveWhatRowsGive(t *testing.T) {
	inFolder(t, nil)
	for seed, rules := range []string{
		"", "ordered: true", "key: [id]", "key: [status, id]\nkeep_values: true", "key: [id]\nkeep_values: true\nordered: true",
		"key: ['*']", "exclude_columns: [note, at]", "key: [email, id]\nrename: {id: z}",
	} {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		writeOrders(t, r, "orders.parquet", someOrders(r, 0, 2500))
		expect.Equal(t, bothWays(t, "sources: {t: orders.parquet}\n"+rules), 0)
	}
}

func TestWhatNeedsRowsGetsThem(t *testing.T) {
	inFolder(t, nil)
	r := rand.New(rand.NewPCG(1, 1))
	orders := someOrders(r, 0, 2500)
	writeOrders(t, r, "orders.parquet", orders)
	expect.Equal(t, bothWays(t, "sources: {t: orders.parquet}\nprofile: logical"), 2500)

	// Only the chunks with a lost or a very long row are decoded.
	orders[700].Email = "\xff"
	orders[2100].Note = new(strings.Repeat("x", 100_000))
	writeOrders(t, r, "orders.parquet", orders)
	decoded := bothWays(t, "sources: {t: orders.parquet}\nordered: true\nexclude_columns: [email]")
	expect.Equal(t, decoded > 0 && decoded < 2499, true)
}

func TestWrappersKeepTheColumns(t *testing.T) {
	inFolder(t, nil)
	r := rand.New(rand.NewPCG(2, 1))
	for i, name := range []string{"orders.parquet", "flat/a.parquet", "flat/b.parquet", "hive/y=1/a.parquet", "hive/y=__HIVE_DEFAULT_PARTITION__/a.parquet", "delta/a.parquet"} {
		writeOrders(t, r, name, someOrders(r, 1000*i, 700))
	}
	field := deltalog.Field
	schema := deltalog.Struct(field("id", "long"), field("count", "long"), field("price", "double"), field("ratio", "double"),
		field("status", "binary"), field("email", "string"), field("at", "timestamp"), field("added", "string"))
	table := &deltalog.Table{Dir: "delta"}
	expect.NoError(t, table.Commit(deltalog.Protocol(), deltalog.Metadata("none", schema), deltalog.Add("a.parquet")))
	for _, from := range []string{"'${SECRET}'", "{location: flat, as_table: true}", "{location: hive, as_table: true}", "{location: delta, as_table: true}"} {
		expect.Equal(t, bothWays(t, "sources: {t: "+from+"}\nkey: [id]\nkeep_values: true"), 0)
	}
}
