//go:build linux

package main

import (
	"fmt"

	"github.com/pipewhy/pwhist/tests/workload"
)

var retentions = [2][]string{{"--key", "id"}, {"--key", "id", "--keep-values"}}

func retentionName(i int) string { return [2]string{"records", "kept values"}[i] }

var rowGoals = map[bool][2]float64{false: {40, 55}, true: {56, 80}}

func (b *bench) size() {
	heading(fmt.Sprintf("Size, %s rows", number(b.rows)), "Case", "Bytes a row", "Goal", "30 days over the first (goal 1.6)", "Unchanged snapshot (goal 64 KiB)")
	stores := [2]string{"r.db", "v.db"}
	for _, hard := range []bool{false, true} {
		b.remove(stores[:]...)()
		var first, month [2]float64
		for day := range uint64(30) {
			o := orders(b.rows, day, hard)
			for i, store := range stores {
				b.output(b.capture(store, b.table(o).path, retentions[i]...))
				month[i] = b.allocated(store)
				if day == 0 {
					first[i] = month[i]
					continue
				}
				drill := b.once(b.pw("drill", "orders", "--store", store, "--format", "json").findsChange(), "output", false)
				agree(fmt.Sprint("day ", day), recordCounts(drill.output), b.table(o).Counts)
			}
			if day < 29 {
				b.discard(o)
			}
		}
		for i, store := range stores {
			const repeats = 5
			for range repeats {
				b.output(b.capture(store, b.table(orders(b.rows, 29, hard)).path, retentions[i]...))
			}
			row(retentionName(i)+", "+caseName(hard), against("%.1f", first[i]/float64(b.rows), rowGoals[hard][i]), fmt.Sprint(rowGoals[hard][i]),
				against("%.2f", month[i]/first[i], 1.6), against("%.0f KiB", (b.allocated(store)-month[i])/repeats/1024, 64))
			b.output(b.pw("verify", "--store", store))
		}
		b.discard(orders(b.rows, 29, hard))
	}
}

// A figure is one line of the growth table, at one size.
type figure struct {
	name string
	goal float64
	timing
}

func (b *bench) growth() {
	for _, hard := range []bool{false, true} {
		heading("Growth, "+caseName(hard), "Command", number(b.rows)+" rows", number(10*b.rows)+" rows", "Ratio", "Goal", "Memory at the larger")
		small, large := b.figures(b.rows, hard), b.figures(10*b.rows, hard)
		for i, f := range large {
			goal := ""
			if f.goal > 0 {
				goal = fmt.Sprint(f.goal)
			}
			row(f.name, small[i].time(), f.time(), against("%.1f", f.wall.Seconds()/small[i].wall.Seconds(), f.goal), goal, f.peak(512))
		}
	}
}

func (b *bench) figures(rows uint64, hard bool) (all []figure) {
	runs := min(b.runs, 3)
	add := func(name string, goal float64, runs int, c *command) timing {
		all = append(all, figure{name, goal, b.measure(runs, c)[0]})
		return all[len(all)-1].timing
	}
	days := [2]workload.Orders{orders(rows, 0, hard), orders(rows, 1, hard)}
	before, after := b.table(days[0]), b.table(days[1])
	on := func(args ...string) *command { return b.pw(append(args, "--store", "1.db", "--format", "json")...) }
	for _, i := range []int{1, 0} {
		name := "`capture`, " + retentionName(i)
		add(name+", first day", 13, runs, b.capture("0.db", before.path, retentions[i]...).after(b.remove("0.db")))
		all[len(all)-1].name += fmt.Sprintf(" (%s bytes a row)", against("%.1f", b.allocated("0.db")/float64(rows), rowGoals[hard][i]))
		add(name+", next day", 13, runs, b.capture("1.db", after.path, retentions[i]...).after(b.copy("0.db", "1.db")))
		drill := on("drill", "orders", "--resolution", [2]string{"record", "value"}[i]).findsChange()
		agree("drill", recordCounts(add("`drill`, "+retentionName(i), 13, runs, drill).output), after.Counts)
		if i == 0 {
			continue
		}
		key := firstChangedKey(all[len(all)-1].output)
		add("`diff`", 2, 3*b.runs, on("diff").findsChange())
		add("`log`", 2, 3*b.runs, on("log"))
		add("`drill --record`", 2, 3*b.runs, on("drill", "orders", "--record", key).findsChange())
		add("`verify`", 0, 0, on("verify"))
		add("`compact`", 0, 0, on("compact"))
	}
	// With one column under another's name, every row differs and the schema does not.
	b.output(b.capture("1.db", after.path, "--key", "id", "--rename", "sku=email", "--rename", "email=sku"))
	changed := add("`drill`, every row changed", 13, 0, on("drill", "orders").findsChange())
	agree("every row", recordCounts(changed.output), workload.Counts{Changed: rows + after.Added - after.Removed})
	add("`compare`", 0, 0, b.pw("compare", before.path, after.path, "--key", "id", "--format", "json").findsChange())
	b.remove("0.db", "1.db", "output0")()
	b.discard(days[0])
	b.discard(days[1])
	return all
}
