package parquet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

// A mixed row has a column in each encoding.
type mixed struct {
	ID     int64     `parquet:"id,delta"`
	Small  int32     `parquet:"small,delta"`
	Status string    `parquet:"status,dict"`
	Prefix string    `parquet:"prefix,delta"`
	Plain  string    `parquet:"plain,plain"`
	Note   *string   `parquet:"note"`
	Split  float64   `parquet:"split,split"`
	Flag   bool      `parquet:"flag"`
	Grid   [][]int32 `parquet:"grid,list" parquet-element:",list"`
}

// mixedRows returns rows, and how each should read.
func mixedRows(n int) (rows []mixed, want [][]string) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		m := mixed{
			ID: int64(i), Small: int32(r.Uint32()), Status: strings.Repeat("s", r.IntN(40)), Prefix: fmt.Sprint("user-", r.IntN(99)),
			Plain: strings.Repeat("p", r.IntN(9)), Split: float64(r.IntN(99)) / 4, Flag: r.IntN(2) == 0, Grid: [][]int32{},
		}
		note := "<null>"
		if i/50%2 == 0 && r.IntN(3) > 0 {
			note = fmt.Sprint("n", i)
			m.Note = &note
		}
		for range r.IntN(4) {
			m.Grid = append(m.Grid, []int32{r.Int32N(9), 7, r.Int32N(9)}[:r.IntN(4)])
		}
		grid, _ := json.Marshal(m.Grid)
		rows = append(rows, m)
		want = append(want, []string{
			fmt.Sprint(i), fmt.Sprint(m.Small), m.Status, m.Prefix, m.Plain, note, fmt.Sprint(m.Split), fmt.Sprint(m.Flag), string(grid),
		})
	}
	return rows, want
}

func TestEveryLayoutGivesTheSameRows(t *testing.T) {
	rows, want := mixedRows(1000)
	for _, codec := range []compress.Codec{&parquetgo.Uncompressed, &parquetgo.Snappy, &parquetgo.Gzip, &parquetgo.Zstd, &parquetgo.Brotli, &parquetgo.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			file := write(t, rows, parquetgo.Compression(codec), parquetgo.DataPageVersion(version), parquetgo.PageBufferSize(600), parquetgo.MaxRowsPerRowGroup(450))
			for _, chunk := range []int{1, 5000, 0} {
				table, err := readWith(t, file, source.ReadOptions{ChunkBytes: chunk})
				expect.NoError(t, err)
				expect.Equal(t, fmt.Sprint(table.Lost), "[]")
				expect.Equal(t, text(table.Strings()), text(want))
			}
		}
	}
	expect.Equal(t, len(readAll(t, write(t, []mixed{})).Header.Columns), 9)
}

func TestShares(t *testing.T) {
	rows, want := mixedRows(500)
	dir := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "a.parquet"), write(t, rows[:400], parquetgo.MaxRowsPerRowGroup(100)), 0o644))
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "b.parquet"), write(t, rows[400:], parquetgo.MaxRowsPerRowGroup(30)), 0o644))
	for target, n := range map[string]int{filepath.Join(dir, "a.parquet"): 400, dir: 500} {
		inv, err := files.New(target, files.Options{Format: Format{}, AsTable: true}).Discover(t.Context())
		expect.NoError(t, err)
		for count := 1; count <= 4; count++ {
			var got [][]string
			versions := map[string]bool{}
			for index := range count {
				share, err := sourcetest.Read(t.Context(), inv.Datasets[0], source.ReadOptions{Share: source.Share{Index: index, Count: count}})
				expect.NoError(t, err)
				expect.Equal(t, fmt.Sprint((share.Lines[0]-1)%400), fmt.Sprint(atoi(share.Strings()[0][0])%400))
				got, versions[share.Version] = append(got, share.Strings()...), true
			}
			slices.SortFunc(got, func(a, b []string) int { return atoi(a[0]) - atoi(b[0]) })
			expect.Equal(t, text(got), text(want[:n]))
			expect.Equal(t, len(versions), 1)
		}
	}
}

func atoi(s string) (n int) {
	_, _ = fmt.Sscan(s, &n)
	return n
}

func TestChunksStaySmall(t *testing.T) {
	// A dictionary makes this file tiny, and its one row group 60 MB.
	long := strings.Repeat("x", 20_000)
	values := append(slices.Repeat(arrays("a"), 3000), slices.Repeat(arrays(long), 3000)...)
	file := writeValues(t, parquetgo.Encoded(parquetgo.String(), &parquetgo.RLEDictionary), values...)
	r, err := Format{}.Dataset(sourcetest.Object{Data: file}).Open(t.Context(), source.ReadOptions{ChunkBytes: 100_000})
	expect.NoError(t, err)
	defer func() { expect.NoError(t, r.Close()) }()
	var b source.Batch
	rows := 0
	for {
		chunk, err := r.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		expect.NoError(t, err)
		b.Reset(1)
		chunk.Decode(&b)
		rows += b.Len()
		if len(b.Data) > 200_000 {
			t.Fatalf("a chunk has %d bytes", len(b.Data))
		}
	}
	expect.Equal(t, rows, len(values))
}

func TestDamagedPageLosesItsRowGroup(t *testing.T) {
	rows, want := mixedRows(300)
	rows[150].Plain = "needle"
	file := write(t, rows, parquetgo.MaxRowsPerRowGroup(100))
	table, err := read(t, bytes.Replace(file, []byte("\x06\x00\x00\x00needle"), []byte("\x06\x00\x00\x00noodle"), 1))
	expect.Says(t, err, `rows 101 to 200 cannot be read: column "plain": a page does not match its checksum`)
	expect.Equal(t, text(table.Strings()), text(slices.Concat(want[:100], want[200:])))
}

func TestUnreadableFiles(t *testing.T) {
	rows, _ := mixedRows(20)
	file := write(t, rows, parquetgo.DataPageVersion(1))
	with := func(change func(*format.FileMetaData)) []byte { return edit(t, file, change) }
	for _, c := range []struct {
		file    []byte
		want    string
		refused bool
	}{
		{nil, "too short", false},
		{file[:len(file)-1], "cut short", false},
		{[]byte("id,name\n1,Ada\n"), "not a Parquet file", false},
		{[]byte("PAR1....\xff\xff\xff\x0fPAR1"), "footer is damaged", false},
		{[]byte("PAR1\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x09\x00\x00\x00PAR1"), "footer is damaged", false}, // a list of 2^31 elements
		{[]byte("PAR1" + strings.Repeat("\xfc", 200) + "\xc8\x00\x00\x00PAR1"), "nested as no Parquet file is", false},
		{with(func(m *format.FileMetaData) { m.NumRows++ }), "hold 20 rows, but its footer says 21", false},
		{with(func(m *format.FileMetaData) { m.NumRows--; m.RowGroups[0].NumRows-- }), "more rows than the footer says", false},
		{with(func(m *format.FileMetaData) { m.NumRows++; m.RowGroups[0].NumRows++ }), "footer is damaged", false},
		{with(func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.TotalCompressedSize-- }), "does not have the size", false},
		{with(func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = format.Lz4Raw }), "rows 1 to 20 cannot be read", false},
		{with(func(m *format.FileMetaData) { m.Schema = m.Schema[:4] }), "schema is damaged", false},
		{[]byte("PARE........PARE"), "encrypted", true},
		{with(func(m *format.FileMetaData) { m.EncryptionAlgorithm.Value = &format.AesGcmV1{} }), "encrypted", true},
		{with(func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].MetaData.Codec = format.LZO }), "LZO", true},
		{with(func(m *format.FileMetaData) { m.RowGroups[0].Columns[0].FilePath = "part-0" }), "--as-table", true},
		{with(func(m *format.FileMetaData) { m.Schema[2].Name = "id" }), `two columns named "id"`, true},
		{with(func(m *format.FileMetaData) { m.Schema[1].LogicalType.Value = &format.UUIDType{} }), `column "id": UUID stored as INT64`, true},
	} {
		_, err := read(t, c.file)
		expect.Says(t, err, c.want)
		_, refused := errors.AsType[*source.RefusedError](err)
		expect.Equal(t, refused, c.refused)
		expect.Equal(t, errors.Is(err, io.EOF), false)
	}

	changed := sourcetest.Object{Data: file, Changed: errors.New("it changed")}
	_, err := sourcetest.Read(t.Context(), Format{}.Dataset(changed), source.ReadOptions{})
	expect.Says(t, err, "it changed")
}

// A version 1 page may end in the middle of a row, which the library never writes.
func TestRowThatSpansPages(t *testing.T) {
	type row struct{ N []int32 }
	var pages []byte
	for _, levels := range []string{"01", "1", "10", "10"} {
		var body []byte
		for _, level := range []string{levels, strings.Repeat("1", len(levels))} {
			body = append(body, byte(2*len(level)), 0, 0, 0)
			for _, digit := range []byte(level) {
				body = append(body, 2, digit-'0') // a run of one
			}
		}
		for range levels {
			body = append(body, 7, 0, 0, 0)
		}
		pages = append(append(pages, dataPageHeader(t, len(levels), len(body))...), body...)
	}
	file := edit(t, slices.Concat([]byte(magic), pages, write(t, []row{{}, {}, {}})), func(m *format.FileMetaData) {
		c := &m.RowGroups[0].Columns[0].MetaData
		c.DataPageOffset, c.TotalCompressedSize, c.NumValues = 4, int64(len(pages)), 7
	})
	for _, chunk := range []int{1, 0} {
		table, err := readWith(t, file, source.ReadOptions{ChunkBytes: chunk})
		expect.NoError(t, err)
		expect.Equal(t, text(table.Strings()), "[7,7,7,7] [7,7] [7]")
	}
}

func FuzzRead(f *testing.F) {
	rows, _ := mixedRows(12)
	type nested struct {
		M map[string][]*float64
		S *struct{ A, B *string }
	}
	f.Add(write(f, rows))
	f.Add(write(f, rows, parquetgo.DataPageVersion(1), parquetgo.Compression(&parquetgo.Lz4Raw)))
	f.Add(write(f, []nested{{M: map[string][]*float64{"a": {new(1.5)}}}, {S: &struct{ A, B *string }{A: new("a")}}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := Format{}.Dataset(sourcetest.Object{Data: file}).Open(t.Context(), source.ReadOptions{ChunkBytes: 4096})
		if err != nil {
			return
		}
		defer func() { expect.NoError(t, r.Close()) }()
		var b source.Batch
		for range 100 { // a few bytes can hold millions of nulls
			chunk, err := r.Next(t.Context())
			if err != nil {
				return
			}
			b.Reset(len(r.Header().Columns))
			chunk.Decode(&b)
			expect.Equal(t, len(b.Cells), len(b.Lines)*b.Width)
		}
	})
}

// FuzzPage reaches the decoders that a page's checksum shields from FuzzRead.
func FuzzPage(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00a"), uint8(format.ByteArray), uint8(format.Plain), uint8(1))
	f.Add([]byte("\x80\x01\x04\x02\x02\x02\x00\x00\x00\x00"), uint8(format.Int32), uint8(format.DeltaBinaryPacked), uint8(2))
	f.Add([]byte("\x80\x01\x04\x01\x00\x80\x01\x04\x01\x02a"), uint8(format.ByteArray), uint8(format.DeltaByteArray), uint8(1))
	f.Add([]byte("\x02\x00\x00\x00\x03\x05"), uint8(format.Boolean), uint8(format.RLE), uint8(8))
	f.Fuzz(func(t *testing.T, data []byte, physical, encoding, n uint8) {
		runs := make([]uint32, n)
		if decodeRuns(runs, data, int(encoding), 100) == nil {
			expect.Equal(t, slices.Max(append(runs, 0)) < 100, true)
		}
		hadoopLZ4(make([]byte, n), data)
		l := &leaf{physical: format.Type(physical % 8), width: [...]int{1, 4, 8, 12, 4, 8, 0, 3}[physical%8]}
		var v values
		if guard(func() (err error) {
			v, err = decodeValues(l, format.Encoding(encoding), data, int(n), newLease(new(atomic.Int64)))
			return err
		}) != nil {
			return
		}
		for i := range int(n) { // Decode has no guard, so every value must be in bounds
			expect.Equal(t, len(v.at(i)) <= v.longest, true)
		}
	})
}

// BenchmarkRead reads the file that PWHIST_BENCH_PARQUET names, or one of its own.
func BenchmarkRead(b *testing.B) {
	file, err := os.ReadFile(os.Getenv("PWHIST_BENCH_PARQUET"))
	if err != nil {
		rows, _ := mixedRows(100_000)
		file = write(b, rows, parquetgo.Compression(&parquetgo.Snappy))
	}
	for _, decode := range []bool{false, true} {
		b.Run(fmt.Sprint("decode=", decode), func(b *testing.B) {
			b.ReportAllocs()
			var batch source.Batch
			for b.Loop() {
				r, err := Format{}.Dataset(sourcetest.Object{Data: file}).Open(b.Context(), source.ReadOptions{})
				expect.NoError(b, err)
				width := len(r.Header().Columns)
				for chunk, err := r.Next(b.Context()); !errors.Is(err, io.EOF); chunk, err = r.Next(b.Context()) {
					expect.NoError(b, err)
					batch.Reset(width)
					if decode {
						chunk.Decode(&batch)
					}
				}
				expect.NoError(b, r.Close())
			}
		})
	}
}
