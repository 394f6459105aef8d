//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/tests/workload"
)

var keyMember = regexp.MustCompile(`"key":\["([^"]+)"\]`)

func firstChangedKey(path string) string { return keyMember.FindStringSubmatch(read(path))[1] }

// shapes tries histories that are large in other ways than their rows.
func (b *bench) shapes() {
	heading("Other shapes", "Shape", "Command", "Time", "Memory", "Store")
	// The two long histories take minutes to build, which is not what is measured.
	var building errgroup.Group
	small, large := read(b.table(orders(10_000, 0, false)).path), read(b.table(orders(b.rows, 0, false)).path)
	building.Go(func() error { return b.hourly("many", []byte(small), manySnapshots, 10) })
	building.Go(func() error { return b.hourly("long", []byte(large), longHistory, int(b.rows/1000)) })
	check(building.Wait())
	for _, shape := range []func(){b.manySnapshots, b.longHistory, b.manyDatasets, b.manyColumns, b.turnover} {
		b.remove("x.db")()
		shape()
	}
}

const (
	manySnapshots = 5000
	longHistory   = 1000
)

func (b *bench) shape(name, what string, c *command) timing {
	c.args = append(c.args, "--store", "x.db", "--format", "json")
	t := b.measure(min(b.runs, 3), c)[0]
	row(name, what, t.time(), t.peak(512), fmt.Sprintf("%.1f MiB", b.allocated("x.db")/(1<<20)))
	return t
}

// hourly captures n snapshots of a table, an hour apart, into name.db, and leaves
// the last as name.csv. Each changes a few rows, and every tenth changes record 1.
func (b *bench) hourly(name string, text []byte, n, changes int) error {
	store, err := history.Open(b.path(name+".db"), history.Options{})
	if err != nil {
		return err
	}
	touch := func(at int) {
		digit := &text[at+bytes.Index(text[at:], []byte("SKU-"))+6]
		*digit = '0' + (*digit-'0'+1)%10
	}
	for i := 0; i < n && err == nil; i++ {
		for c := range changes {
			touch(400 + (i*changes+c)*104729%(len(text)-800))
		}
		if i%10 == 9 {
			touch(0)
		}
		_, err = store.Capture(context.Background(), history.Request{
			Sources: []history.Source{{Name: "orders", Source: files.FromReader("orders", bytes.NewReader(text), csv.Format{})}},
			Rules:   history.Rules{Key: []string{"id"}, KeepValues: true},
			Time:    time.Date(2026, 1, 1, i, 0, 0, 0, time.UTC),
		})
	}
	return errors.Join(err, store.Close(), os.WriteFile(b.path(name+".csv"), text, 0o600))
}

func (b *bench) follow(name string, snapshots int) {
	t := b.shape(name, "`timeline --record`", b.pw("timeline", "orders", "--record", "1"))
	agree(name+", changes of one record", count(t.output, `"status":"CHANGED","status_code"`), uint64(snapshots/10))
	b.shape(name, "`timeline`", b.pw("timeline", "orders"))
}

func (b *bench) manySnapshots() {
	const name, n = "5,000 snapshots of 10,000 rows", manySnapshots
	b.copy("many.db", "x.db")()
	b.follow(name, n)
	b.shape(name, "`log`", b.pw("log"))
	b.shape(name, "`drill`, first to last", b.pw("drill", "orders", fmt.Sprint("latest~", n-1)).findsChange())
	b.shape(name, "`capture`", b.pw("capture", "orders=many.csv", "--key", "id", "--keep-values"))
	b.shape(name, "`verify`", b.pw("verify"))
	b.keepDaily(name)
}

// keepDaily times the first compaction after a forget. A second has nothing to fold.
func (b *bench) keepDaily(name string) {
	b.output(b.pw("forget", "--keep-daily", "1000", "--store", "x.db"))
	b.copy("x.db", "x0.db")()
	b.shape(name, "`compact`, keeping one a day", b.pw("compact").after(b.copy("x0.db", "x.db")))
}

func (b *bench) longHistory() {
	name := fmt.Sprintf("1,000 snapshots of %s rows", number(b.rows))
	b.copy("long.db", "x.db")()
	b.follow(name, longHistory)
	b.shape(name, "`drill`, last two", b.pw("drill", "orders").findsChange())
	b.shape(name, "`capture`", b.pw("capture", "orders=long.csv", "--key", "id", "--keep-values"))
	b.shape(name, "`verify`", b.pw("verify"))
	b.shape(name, "`timeline --column`", b.pw("timeline", "orders", "--column", "sku"))
	b.keepDaily(name)
}

func (b *bench) manyDatasets() {
	const name = "2,000 datasets of 1,000 rows"
	check(os.Mkdir(b.path("many"), 0o700))
	defer b.remove("many")()
	write := func(every int, day uint64) {
		text := []byte(read(b.table(orders(1000, day, false)).path))
		for i := 0; i < 2000; i += every {
			check(os.WriteFile(b.path(fmt.Sprintf("many/t%04d.csv", i)), text, 0o600))
		}
	}
	capture := func() *command { return b.pw("capture", "many", "--key", "id", "--keep-values") }
	write(1, 0)
	b.shape(name, "`capture`, first", capture().after(b.remove("x.db")))
	b.shape(name, "`capture`, unchanged", capture())
	write(20, 1)
	b.once(b.pw("capture", "many", "--key", "id", "--keep-values", "--store", "x.db"), "output", false)
	t := b.shape(name, "`diff`, 100 changed", b.pw("diff").findsChange())
	agree(name, count(t.output, `"status":"CHANGED","status_code":1,"reason":"VALUE_CHANGED","reason_code":1,"level":1`), 100)
}

func (b *bench) manyColumns() {
	const name = "1,000 columns, 20,000 rows"
	days := [2]table{b.table(workload.Orders{Rows: 20_000, Extra: 990}), b.table(workload.Orders{Rows: 20_000, Extra: 990, Day: 1})}
	capture := func(day int) *command {
		return b.pw("capture", "orders="+days[day].path, "--key", "id", "--keep-values")
	}
	b.shape(name, "`capture`, first day", capture(0).after(b.remove("x.db")))
	b.copy("x.db", "x0.db")()
	b.shape(name, "`capture`, next day", capture(1).after(b.copy("x0.db", "x.db")))
	t := b.shape(name, "`drill`, values", b.pw("drill", "orders", "--resolution", "value").findsChange())
	agree(name, recordCounts(t.output), days[1].Counts)
}

// turnover shows that keys which were forgotten and compacted cost nothing.
func (b *bench) turnover() {
	const name, rows = "100,000 new keys a day, 3 days kept", 100_000
	for day := 1; day <= 60; day++ {
		text := []byte("id,v\n")
		for i := range uint64(rows) {
			text = fmt.Appendf(text, "%016x,%d\n", (uint64(day)*rows+i)*0x9e3779b97f4a7c15, i)
		}
		check(os.WriteFile(b.path("day.csv"), text, 0o600))
		if day == 6 || day == 60 {
			b.copy("x.db", "x0.db")()
			b.shape(name, fmt.Sprint("`capture`, day ", day), b.pw("capture", "orders=day.csv", "--key", "id").after(b.copy("x0.db", "x.db")))
		} else {
			b.output(b.capture("x.db", "day.csv", "--key", "id"))
		}
		b.output(b.pw("forget", "--keep-last", "3", "--store", "x.db"))
		b.output(b.pw("compact", "--store", "x.db"))
	}
}
