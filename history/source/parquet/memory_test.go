package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

// advised returns the budget that a refusal names.
func advised(t *testing.T, err error) int64 {
	t.Helper()
	expect.Says(t, err, "give --memory")
	_, refused := errors.AsType[*source.RefusedError](err)
	expect.Equal(t, refused, true)
	return int64(atoi(regexp.MustCompile(`--memory (\d+)MiB`).FindStringSubmatch(err.Error())[1])) << 20
}

func TestLargePagesAreRefusedOnOpening(t *testing.T) {
	type row struct{ A, B, C string }
	long := strings.Repeat("x", 12<<20)
	file := write(t, []row{{long, long, long}}, parquetgo.Compression(&parquetgo.Zstd), parquetgo.DataPageStatistics(false),
		parquetgo.SkipPageBounds("A"), parquetgo.SkipPageBounds("B"), parquetgo.SkipPageBounds("C"))
	_, err := Format{}.Dataset(sourcetest.Object{Data: file}).Open(t.Context(), source.ReadOptions{Memory: 1})
	expect.Says(t, err, "one page of each of its columns")
	table, err := readWith(t, file, source.ReadOptions{Memory: advised(t, err)})
	expect.NoError(t, err)
	expect.Equal(t, len(table.Rows), 1)

	// A footer that hides their size only puts the refusal off.
	file = edit(t, file, func(m *format.FileMetaData) {
		for i := range m.RowGroups[0].Columns {
			m.RowGroups[0].Columns[i].MetaData.TotalUncompressedSize = 1
		}
	})
	_, err = readWith(t, file, source.ReadOptions{Memory: 1})
	_, err = readWith(t, file, source.ReadOptions{Memory: advised(t, err)})
	expect.NoError(t, err)
}

// openWithin gives a reader less than the least that options can.
func openWithin(t *testing.T, file []byte, limit int64) source.Reader {
	opened, err := Format{}.Dataset(sourcetest.Object{Data: file}).Open(t.Context(), source.ReadOptions{ChunkBytes: 50_000})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, opened.Close()) })
	r := opened.(*reader)
	r.memory.limit = limit
	r.readSize = 1 << 10
	for i := range r.leaves {
		r.leaves[i].pages.in.ahead = 1 << 10
	}
	return r
}

func TestRepeatedPrefixesAreCounted(t *testing.T) {
	values := slices.Repeat(arrays(strings.Repeat("x", 1000)), 200)
	file := writeValues(t, parquetgo.Encoded(parquetgo.String(), &parquetgo.DeltaByteArray), values...)
	_, err := openWithin(t, file, 120_000).Next(t.Context())
	expect.Says(t, err, "give --memory")
}

func TestPageThatUnpacksPastItsSize(t *testing.T) {
	for codec, pack := range map[format.CompressionCodec]func(dst, src []byte) ([]byte, error){
		format.Gzip: parquetgo.Gzip.Encode, format.Brotli: parquetgo.Brotli.Encode,
	} {
		packed, err := pack(nil, make([]byte, 1000))
		expect.NoError(t, err)
		_, err = new(codecs).decompress(codec, packed, 10, newLease(new(atomic.Int64)))
		expect.Equal(t, err, errPageSize)
	}
}

// With little memory, the reader takes pages back from chunks that are not yet decoded.
func TestLittleMemoryGivesTheSameRows(t *testing.T) {
	rows, want := mixedRows(3000)
	file := write(t, rows, parquetgo.PageBufferSize(2000), parquetgo.MaxRowsPerRowGroup(1000))
	r := openWithin(t, file, 160_000)
	var chunks []source.Chunk
	for {
		c, err := r.Next(t.Context())
		if errors.Is(err, io.EOF) {
			break
		}
		expect.NoError(t, err)
		chunks = append(chunks, c)
	}
	expect.Equal(t, chunks[0].(*chunk).settled.Load(), true)
	got := 0
	for _, c := range chunks {
		var b source.Batch
		b.Reset(len(want[0]))
		c.Decode(&b)
		for i := range b.Len() {
			for j, cell := range b.Row(i) {
				if expected := want[got][j]; expected != "<null>" {
					expect.Equal(t, b.Value(cell).String(), expected)
				}
			}
			got++
		}
	}
	expect.Equal(t, got, len(want))
}

func TestKeyValueMetadataWithoutAValue(t *testing.T) {
	type row struct{ N int32 }
	file := write(t, []row{{7}}, parquetgo.KeyValueMetadata("key", "!"))
	// The key grows over the field that held the value, so that the footer keeps its length.
	without := bytes.Replace(file, []byte("\x03key\x18\x01!"), []byte("\x06keykey"), 1)
	expect.Equal(t, bytes.Equal(file, without), false)
	expect.Equal(t, fmt.Sprint(readAll(t, without).Strings()), "[[7]]")
}
