package postgres_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pipewhy/pwhist/history/source"
	dt "github.com/pipewhy/pwhist/history/source/internal/database/databasetest"
	"github.com/pipewhy/pwhist/history/source/postgres"
)

// BenchmarkCopy reads and decodes a table, beside psql, which only receives it.
func BenchmarkCopy(b *testing.B) {
	pg := server.Get(b)
	url := pg.Database(b, `CREATE TABLE t AS SELECT n AS id, 'customer ' || n % 9973 AS name, (n / 7.0)::numeric(12,2) AS total,
		n / 3.0::float8 AS ratio, n % 2 = 0 AS paid, timestamptz '2024-01-01' + n * interval '1s' AS at, md5(n::text)::uuid AS ref
		FROM generate_series(1, 500000) n`)
	b.Run("source", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			inventory, err := postgres.New(url, postgres.Options{}).Discover(b.Context())
			dt.Check(b, err)
			r, err := inventory.Datasets[0].Open(b.Context(), source.ReadOptions{})
			dt.Check(b, err)
			var batch source.Batch
			chunk, err := r.Next(b.Context())
			for ; err == nil; chunk, err = r.Next(b.Context()) {
				batch.Reset(len(r.Header().Columns))
				chunk.Decode(&batch)
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
			dt.Check(b, errors.Join(r.Close(), inventory.Close()))
		}
	})
	b.Run("psql", func(b *testing.B) {
		for b.Loop() {
			psql := exec.Command(filepath.Join(pg.Bin, "psql"), "-X", "-o", os.DevNull, "-c", "COPY t TO STDOUT", url)
			dt.Check(b, psql.Run())
			b.ReportMetric((psql.ProcessState.UserTime() + psql.ProcessState.SystemTime()).Seconds(), "cpu-s/op")
		}
	})
}
