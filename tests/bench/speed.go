//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/tests/servers"
	"github.com/pipewhy/pwhist/tests/workload"
)

var versusColumns = []string{"pwhist", "Time", "Memory", "Peer", "Time", "Memory", "Ratio", "Goal"}

// versus times pwhist beside a peer, which may be absent, and prints a row.
func (b *bench) versus(name string, ours *command, peerName string, theirs *command, goal float64) (us, them timing) {
	t := b.measure(b.runs, ours, theirs)
	cells := []string{name, t[0].time(), t[0].peak(512), peerName, "not installed", "", "", ""}
	if theirs != nil {
		copy(cells[4:], []string{t[1].time(), t[1].peak(0), against("%.2f", t[0].wall.Seconds()/t[1].wall.Seconds(), goal)})
	}
	if goal > 0 {
		cells[7] = fmt.Sprint(goal)
	}
	row(cells...)
	return t[0], t[1]
}

func (b *bench) capture(store, source string, flags ...string) *command {
	return b.pw(append([]string{"capture", "orders=" + source, "--store", store, "--format", "json"}, flags...)...)
}

func readCSV(path string) string { return fmt.Sprintf("read_csv('%s', all_varchar=true) t", path) }

// summary times a capture at dataset resolution beside DuckDB's sum of hashes.
func (b *bench) summary(name, source, scan string, goal float64) {
	us, them := b.versus(name, b.capture("s.db", source).after(b.remove("s.db")),
		"DuckDB `sum(hash(t))`", duckdb("select sum(hash(t)) from "+scan), goal)
	if them.wall > 0 {
		agree(name+", rows", rowCount(us.output), strings.TrimSpace(b.output(duckdb("select count(*) from "+scan))))
	}
}

func (b *bench) speed() {
	heading("Speed", versusColumns...)
	days := [2]table{b.table(orders(b.rows, 0, false)), b.table(orders(b.rows, 1, false))}
	b.summary("`capture`", days[0].path, readCSV(days[0].path), 0.33)
	for _, kind := range []struct {
		name, peer, sql string
		flags           []string
		goals           [2]float64
	}{
		{"--keep-values", "DuckDB, all to Parquet", "copy (from %s) to 'k%d.parquet' (compression zstd)", []string{"--key", "id", "--keep-values"}, [2]float64{0.5, 0.35}},
		{"--key id", "DuckDB, hashes to Parquet", "copy (select id, hash(t) h from %s) to 'h%d.parquet'", []string{"--key", "id"}, [2]float64{0.6, 0.5}},
	} {
		for day, prepare := range []func(){b.remove("0.db"), b.copy("0.db", "1.db")} {
			b.versus(fmt.Sprintf("`capture %s`, %s day", kind.name, [2]string{"first", "next"}[day]),
				b.capture(fmt.Sprint(day, ".db"), days[day].path, kind.flags...).after(prepare),
				kind.peer, duckdb(fmt.Sprintf(kind.sql, readCSV(days[day].path), day)), kind.goals[day])
		}
	}
	us, them := b.versus("`drill`, as JSON", b.pw("drill", "orders", "--store", "1.db", "--format", "json").findsChange(),
		"DuckDB, join of those", duckdb(`select coalesce(a.id, b.id), case when a.id is null then 'A' when b.id is null then 'R' else 'C' end
			from 'h0.parquet' a full join 'h1.parquet' b on a.id = b.id where a.h is distinct from b.h`), 0.25)
	want := days[1].Counts
	agree("drill", recordCounts(us.output), want)
	agree("drill's rows", count(us.output, `{"artifact_id":`)-1, want.Changed+want.Added+want.Removed)
	if them.wall > 0 {
		agree("DuckDB's join", workload.Counts{Changed: count(them.output, ",C\n"), Added: count(them.output, ",A\n"), Removed: count(them.output, ",R\n")}, want)
	}
	for _, hard := range []bool{false, true} {
		before, after := b.table(orders(b.rows, 0, hard)), b.table(orders(b.rows, 1, hard))
		us, them := b.versus("`compare`, "+caseName(hard), b.pw("compare", before.path, after.path, "--key", "id", "--format", "json").findsChange(),
			"`qsv diff`", peer("qsv", "diff", before.path, after.path), 0.75)
		agree("compare", recordCounts(us.output), after.Counts)
		if them.wall > 0 {
			agree("qsv's lines", [2]uint64{count(them.output, "\n+,"), count(them.output, "\n-,")},
				[2]uint64{after.Changed + after.Added, after.Changed + after.Removed})
		}
	}
}

func count(path, text string) uint64 { return uint64(strings.Count(read(path), text)) }

// convert has DuckDB write a CSV file again as o.parquet and o.jsonl.
func (b *bench) convert(path string) {
	b.output(duckdb(fmt.Sprintf("copy (from '%s') to 'o.parquet'; copy (from '%[1]s') to 'o.jsonl' (format json)", path)))
}

// smallFiles times the rows of a file, as files of a thousand each, beside that file.
func (b *bench) smallFiles(path string) {
	header, body, _ := strings.Cut(read(path), "\n")
	check(os.Mkdir(b.path("small"), 0o700))
	files := 0
	for rows := range slices.Chunk(slices.Collect(strings.Lines(body)), 1000) {
		check(os.WriteFile(b.path(fmt.Sprintf("small/%d.csv", files)), []byte(header+"\n"+strings.Join(rows, "")), 0o600))
		files++
	}
	capture := func(source string) *command {
		return b.capture("s.db", source, retentions[1]...).after(b.remove("s.db"))
	}
	many, one := b.versus(number(files)+" files, with `--keep-values`", capture("small"), "the same rows in one file", capture(path), 1.5)
	agree("small files, rows", rowCount(many.output), rowCount(one.output))
}

// formats keeps tuning from fitting one file.
func (b *bench) formats() {
	heading("Other data", versusColumns...)
	wide := b.table(workload.Orders{Rows: max(b.rows/10, 1000), Extra: 190}).path
	b.summary("CSV, 200 columns", wide, readCSV(wide), 0)
	long := b.table(workload.Orders{Rows: max(b.rows/20, 1000), Text: 2000}).path
	b.summary("CSV, cells of 2 KB with line breaks", long, readCSV(long), 0)
	plain := b.table(orders(b.rows, 0, false)).path
	if duckdb("") != nil {
		b.convert(plain)
		b.summary("Parquet", "o.parquet", "'o.parquet' t", 1)
		b.summary("JSON Lines", "o.jsonl", "read_json('o.jsonl') t", 0.6)
	}
	b.smallFiles(plain)
	server, err := servers.StartPostgres()
	if err != nil {
		row("PostgreSQL", err.Error())
		return
	}
	defer server.Stop()
	url := server.URL("postgres")
	psql := func(sql string) *command {
		return peer(server.Bin+"/psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-c", sql, url)
	}
	b.output(psql(`create table orders (id bigint primary key, customer_id int, email text, sku text, quantity int,
		price numeric(10,2), status text, country text, created_at timestamptz, note text)`))
	b.output(psql(fmt.Sprintf(`\copy orders from '%s' csv header`, plain)))
	b.output(psql("vacuum freeze orders"))
	us, them := b.versus("PostgreSQL", b.capture("s.db", url, "--table", "orders", "--resolution", "dataset").after(b.remove("s.db")),
		"`COPY ... TO STDOUT`", psql("copy orders to stdout"), 0)
	agree("PostgreSQL, rows", rowCount(us.output), fmt.Sprint(count(them.output, "\n")))
}
