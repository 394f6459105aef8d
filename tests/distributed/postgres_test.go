//go:build unix

package distributed

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/servers"
)

const (
	shopJob = `jobs: {shop: {sources: {shop: "${SHOP_URL}"}, keep_values: true}}`
	shop    = `
		CREATE TABLE orders (id int PRIMARY KEY, note text, tick int);
		CREATE TABLE users (id text PRIMARY KEY, tick int);
		INSERT INTO orders SELECT i, '` + cellMark + `', 0 FROM generate_series(1, 400) i;
		INSERT INTO users SELECT '` + keyMark + `' || i, 0 FROM generate_series(1, 200) i;
		ANALYZE`
	// tick is one transaction, so at any moment every row has the same count. The lock
	// keeps two writers from deadlocking.
	tick    = "SELECT pg_advisory_xact_lock(1); UPDATE orders SET tick = tick + 1; UPDATE users SET tick = tick + 1"
	holders = " FROM pg_stat_activity WHERE datname = current_database() AND query = 'SELECT pg_export_snapshot()'"
)

// count runs a script, and returns the number of rows in its first result.
func count(t *testing.T, url, script string) int {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		t.Error(err)
		return 0
	}
	defer func() { _ = conn.Close(ctx) }()
	results, err := conn.Exec(ctx, script).ReadAll()
	if err != nil {
		t.Error(err)
		return 0
	}
	return len(results[0].Rows)
}

// sawOneMoment checks that every row has ticked since a snapshot, and equally often.
func (f *fleet) sawOneMoment(before, after history.Ref) {
	f.t.Helper()
	diff, err := f.store.Diff(f.t.Context(), history.Between{Before: before, After: after},
		history.CompareOptions{Resolution: compare.Value, Statuses: []compare.Status{compare.Changed}})
	expect.NoError(f.t, err)
	ticks := map[string]int{}
	for r, err := range diff.Rows() {
		expect.NoError(f.t, err)
		if r.Label == "tick" {
			ticks[r.After.Values[0].String()]++
		}
	}
	if !slices.Equal(slices.Collect(maps.Values(ticks)), []int{600}) {
		f.t.Errorf("%s has these numbers of rows for each tick: %v", after, ticks)
	}
	expect.NoError(f.t, diff.Close())
}

func TestPostgresPartsShareOneMoment(t *testing.T) {
	t.Parallel()
	url := postgresServer.Get(t).Database(t, shop)
	f := newFleet(t, shopJob, "SHOP_URL="+url)
	v := f.verdict(f.begin("--id", "quiet", "--allow-first"), 0)
	f.matchesOneProcess("quiet", v.Time, map[string]string{"SHOP_URL": url})
	if n := f.logged("rows=0 "); v.Parts != 3 || n > 0 {
		t.Errorf("%d of %d parts are empty", n, v.Parts)
	}

	count(t, url, tick)
	writing, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for ; writing.Err() == nil; time.Sleep(20 * time.Millisecond) {
			count(t, url, tick)
		}
	})
	// However slow that writer is, some of these parts begin after a write that others preceded.
	f.onS3(func(r *http.Request) bool {
		if r.Method == http.MethodPut {
			count(t, url, tick)
		}
		return true
	})
	f.verdict(f.begin("--id", "busy", "--parts", "7", "--expect-change"), 0)
	f.sawOneMoment("quiet", "busy")
	eventually(t, "the snapshot is released", func() bool { return count(t, url, "SELECT pid"+holders) == 0 })

	var (
		once  sync.Once
		again atomic.Bool
	)
	f.onS3(func(r *http.Request) bool {
		if r.Method == http.MethodPut {
			once.Do(func() { count(t, url, "SELECT pg_terminate_backend(pid)"+holders) })
			count(t, url, tick)
			again.CompareAndSwap(false, strings.Contains(r.URL.Path, "round-2"))
		}
		return true
	})
	if v := f.verdict(f.begin("--id", "lost", "--parts", "7"), 1); !v.Complete || !again.Load() {
		t.Errorf("got %+v; read again: %t", v, again.Load())
	}
	f.sawOneMoment("busy", "lost")
	eventually(t, "the snapshot is released", func() bool { return count(t, url, "SELECT pid"+holders) == 0 })
	f.audit(3)
}

func TestPostgresThatExportsNoSnapshotIsReadInOnePart(t *testing.T) {
	t.Parallel()
	url := postgresServer.Get(t).Database(t, shop+`;
		REVOKE EXECUTE ON FUNCTION pg_export_snapshot() FROM PUBLIC;
		DROP ROLE IF EXISTS reader;
		CREATE ROLE reader LOGIN PASSWORD '`+servers.Password+`' IN ROLE pg_read_all_data`)
	f := newFleet(t, shopJob, "SHOP_URL="+strings.Replace(url, "admin:", "reader:", 1))
	if v := f.verdict(f.begin("--allow-first", "--attempts", "1"), 0); v.Parts != 1 || v.Rows != 600 {
		t.Errorf("got %+v", v)
	}
	f.audit(1)
}
