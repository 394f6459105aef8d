package findings

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history"
)

var (
	tables   = flag.Int("tables", 80, "how many made-up tables to plant a fault in")
	smallest = flag.Float64("smallest", 40, "the fewest rows that such a table has")
	largest  = flag.Float64("largest", 3000, "the most rows that such a table has")
)

// A fault rewrites one column of the rows of a segment. Without a rewrite it is about whole rows.
type fault struct {
	name    string
	op      history.Op
	column  int
	rewrite func(cell string) string
}

func scaled(factor float64) func(string) string {
	return func(cell string) string { return money(number(cell) * factor) }
}

func timed(layout, to string, move func(time.Time) time.Time) func(string) string {
	return func(cell string) string {
		t, _ := time.Parse(layout, cell)
		return move(t).Format(to)
	}
}

func constant(value string) func(string) string { return func(string) string { return value } }

func same(t time.Time) time.Time { return t }

var faults = []fault{
	{"scale", history.OpScale, amount, scaled(100)},
	{"scale", history.OpScale, amount, scaled(1.0873)},
	{"scale", history.OpScale, amount, scaled(1.0 / 3)},
	{"scale", history.OpScale, discount, scaled(-1)},
	{"scale", history.OpScale, quantity, func(cell string) string { return strconv.Itoa(int(number(cell)) * 12) }},
	{"shift", history.OpShift, amount, func(cell string) string { return money(number(cell) + 4.99) }},
	{"shift", history.OpShift, quantity, func(cell string) string { return strconv.Itoa(int(number(cell)) - 1) }},
	{"shift", history.OpShift, created, timed(time.RFC3339, time.RFC3339, func(t time.Time) time.Time { return t.Add(-5 * time.Hour) })},
	{"shift", history.OpShift, day, timed(time.DateOnly, time.DateOnly, func(t time.Time) time.Time { return t.AddDate(0, 0, 1) })},
	{"set", history.OpSet, email, constant("")},
	{"set", history.OpSet, amount, constant("0.00")},
	{"set", history.OpSet, status, constant("delivered")},
	{"set", history.OpSet, channel, constant("unknown")},
	{"map", history.OpMap, status, strings.NewReplacer("pending", "P1", "paid", "X", "shipped", "SH", "delivered", "done").Replace},
	{"map", history.OpMap, channel, strings.NewReplacer("web", "store", "store", "web").Replace},
	{"map", history.OpMap, country, strings.NewReplacer("US", "USA", "DE", "Germany", "GB", "UK").Replace},
	{"round", history.OpRound, amount, func(cell string) string { return strconv.Itoa(int(math.Round(number(cell)))) }},
	{"round", history.OpRound, discount, func(cell string) string { return money(math.Round(number(cell)*10) / 10) }},
	{"truncate", history.OpTruncate, email, func(cell string) string { return cell[:10] }},
	{"truncate", history.OpTruncate, amount, func(cell string) string { return money(math.Floor(number(cell))) }},
	{"truncate", history.OpTruncate, created, func(cell string) string { return cell[:10] + "T00:00:00Z" }},
	{"case", history.OpCase, email, strings.ToUpper},
	{"case", history.OpCase, country, strings.ToLower},
	{"trim", history.OpTrim, note, strings.TrimSpace},
	{"affix", history.OpAffix, customer, func(cell string) string { return "C-" + cell }},
	{"affix", history.OpAffix, email, func(cell string) string { return strings.TrimSuffix(cell, ".com") }},
	{"respell", history.OpRespell, day, timed(time.DateOnly, "02/01/2006", same)},
	{"respell", history.OpRespell, amount, func(cell string) string { return strings.Replace(cell, ".", ",", 1) }},
	{"respell", history.OpRespell, discount, func(cell string) string { return fmt.Sprint(number(cell)) }},
	{"swap", history.OpSwap, firstName, nil},
	{"removed", "", -1, nil},
	{"repeated", "", -1, nil},
}

func (f *fault) apply(row []string) [][]string {
	row = slices.Clone(row)
	switch f.name {
	case "removed":
		return nil
	case "repeated":
		return [][]string{row, row}
	case "swap":
		row[firstName], row[lastName] = row[lastName], row[firstName]
	default:
		row[f.column] = f.rewrite(row[f.column])
	}
	return [][]string{row}
}

func (f *fault) alters(row []string) bool {
	after := f.apply(row)
	return len(after) != 1 || !slices.Equal(after[0], row)
}

// seeds yields those for tuning, or those that are kept for published figures.
func seeds(yield func(uint64) bool) {
	first := uint64(0)
	if *reporting {
		first = 1 << 32
	}
	for n := range uint64(*tables) {
		if !yield(first + n) {
			return
		}
	}
}

func TestFaultsAreNamedUnderOrdinaryEdits(t *testing.T) {
	s := newScore()
	for seed := range seeds {
		o := newOrders(seed, *smallest, *largest)
		f := &faults[seed%uint64(len(faults))]
		before := o.yesterday()
		words, inSegment, wrong := "", func([]string) bool { return false }, 0
		for try := 0; try < 100 && (wrong < 8 || f.name == "removed" && wrong == len(before)); try++ {
			words, inSegment = o.segment(before, f.column)
			wrong = 0
			for _, row := range before {
				if inSegment(row) && f.alters(row) {
					wrong++
				}
			}
		}
		if wrong < 8 {
			continue
		}
		// The fault is planted on top of the night's edits, in the rows that were in its segment.
		var after [][]string
		for _, row := range o.tonight(before) {
			n := int(number(row[id])) - 1
			if n < len(before) && inSegment(before[n]) || n >= len(before) && inSegment(row) {
				after = append(after, f.apply(row)...)
			} else {
				after = append(after, row)
			}
		}
		truth := &truth{
			name: f.name, kind: history.FindingKind(f.name), op: f.op, header: header, rows: before, spared: inSegment,
			wrong: func(row []string) bool { return inSegment(row) && f.alters(row) },
		}
		if f.op != "" {
			truth.kind = history.RowsChanged
			truth.columns = []string{header[f.column]}
		}
		about := fmt.Sprintf("seed %d: %s %v in %d of %d rows where%s, churn %g", seed, f.name, truth.columns, wrong, o.size, words, o.churn)
		s.add(t, truth, about, explain(t, request(before), request(after)))
	}
	s.require(t, 0.85)
}

func TestScatteredEditsGetNoSegment(t *testing.T) {
	invented, nights := 0, 0
	for seed := range seeds {
		o := newOrders(seed, *smallest, *largest)
		o.habit |= 1 // old rows are edited as often as recent ones
		before := o.yesterday()
		nights++
		for _, f := range explain(t, request(before), request(o.tonight(before))) {
			if f.Kind != history.RowsAdded && len(f.Where) > 0 {
				t.Logf("seed %d: %s", seed, &f)
				invented++
			}
		}
	}
	t.Logf("%d segments were invented in %d nights", invented, nights)
	if 20*invented > nights {
		t.Errorf("%d segments were invented in %d nights", invented, nights)
	}
}
