package cli

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/workload"
)

func corpus(t *testing.T, pattern string) []string {
	t.Helper()
	root, err := filepath.Abs(repository + "/../shared/corpus")
	expect.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(root, pattern))
	expect.NoError(t, err)
	if len(files) == 0 {
		t.Skip("the corpus is absent")
	}
	return files
}

// A table is a CSV file as encoding/csv reads it: columns by name, rows by their first cell.
type table struct {
	columns []string
	rows    map[string]map[string]string
	ragged  bool
}

func readTable(t *testing.T, path string) table {
	t.Helper()
	text, err := os.ReadFile(path)
	expect.NoError(t, err)
	r := csv.NewReader(strings.NewReader(string(text)))
	r.FieldsPerRecord = -1
	lines, err := r.ReadAll()
	expect.NoError(t, err)
	read := table{columns: slices.Sorted(slices.Values(lines[0])), rows: map[string]map[string]string{}}
	for _, cells := range lines[1:] {
		if len(cells) != len(lines[0]) {
			read.ragged = true
			continue
		}
		read.rows[cells[0]] = map[string]string{}
		for i, cell := range cells {
			read.rows[cells[0]][lines[0][i]] = cell
		}
	}
	return read
}

// naiveDiff lists the values that differ in the columns that both tables have.
func naiveDiff(before, after table) (changes []string) {
	keys := maps.Clone(before.rows)
	maps.Copy(keys, after.rows)
	for key := range keys {
		for _, column := range before.columns {
			was, inBefore := before.rows[key][column]
			is, inAfter := after.rows[key][column]
			status := "CHANGED"
			switch {
			case !slices.Contains(after.columns, column), inBefore && inAfter && was == is:
				continue
			case inBefore != inAfter && (before.ragged || after.ragged):
				status = "UNKNOWN"
			case !inBefore:
				status = "ADDED"
			case !inAfter:
				status = "REMOVED"
			}
			changes = append(changes, fmt.Sprintf("%s %s %s %q %q", status, key, column, was, is))
		}
	}
	return slices.Sorted(slices.Values(changes))
}

func listed(c *comparison) (changes []string) {
	for _, r := range c.Rows {
		changes = append(changes, fmt.Sprintf("%s %s %s %q %q", r.Status, r.Key[0], r.Label, r.Before, r.After))
	}
	return slices.Sorted(slices.Values(changes))
}

func exitOfChanges(changes []string) (exit int) {
	for _, change := range changes {
		exit = 3
		if !strings.HasPrefix(change, "UNKNOWN") {
			return 1
		}
	}
	return exit
}

func TestSP500AgreesWithANaiveDiff(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	var tables []table
	for i, path := range corpus(t, "sp500/*.csv") {
		tables = append(tables, readTable(t, path))
		exit := 0
		if tables[i].ragged {
			exit = 3
		}
		f.run(exit, fmt.Sprint("capture --key Symbol --keep-values --id v", i), "sp500="+path)
	}
	for j, after := range tables {
		for _, i := range []int{j - 1, j - 2, j + 2} {
			if i < 0 || i >= len(tables) {
				continue
			}
			line, want := fmt.Sprintf("drill sp500 v%d v%d --resolution value --format json", i, j), naiveDiff(tables[i], after)
			if !slices.Equal(tables[i].columns, after.columns) {
				contains(t, f.run(3, fmt.Sprintf("diff v%d v%d", i, j)).stdout, "INCOMPARABLE")
				line += " --common-columns"
			}
			if got := listed(decode[drill](t, f.run(exitOfChanges(want), line).stdout).Comparison); !slices.Equal(got, want) {
				t.Errorf("%s gives %d changes, want %d:\n%.600s\n%.600s", line, len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
			}
		}
	}
}

// Comparing a file with itself lists every value as it was read.
func TestCSVSpectrum(t *testing.T) {
	t.Parallel()
	for _, path := range corpus(t, "csv-spectrum/*.csv") {
		f := newFolder(t)
		text, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
		expect.NoError(t, err)
		want, got := decode[[]map[string]string](t, string(text)), map[string]map[string]string{}
		for _, r := range decode[comparison](t, f.run(0, "compare --all --format json", path, path).stdout).Rows {
			if len(r.Key) > 0 && r.Label != r.Key[0] {
				if got[r.Key[0]] == nil {
					got[r.Key[0]] = map[string]string{}
				}
				got[r.Key[0]][r.Label] = r.Before
			}
		}
		rows := slices.Collect(maps.Values(got))
		byText := func(a, b map[string]string) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
		slices.SortFunc(rows, byText)
		slices.SortFunc(want, byText)
		if !reflect.DeepEqual(rows, want) {
			t.Errorf("%s is read as %q, want %q", path, rows, want)
		}
	}
}

func (f *folder) writeOrders(name string, orders workload.Orders) workload.Counts {
	f.t.Helper()
	counts, err := orders.WriteFile(f.path(name))
	expect.NoError(f.t, err)
	return counts
}

func TestWorkloadGivesTheGeneratorsCounts(t *testing.T) {
	t.Parallel()
	for _, hard := range []bool{false, true} {
		f := newFolder(t)
		for day := range uint64(3) {
			want := f.writeOrders("orders.csv", workload.Orders{Rows: 20_000, Day: day, UUID: hard, Shuffle: hard})
			f.run(0, "capture orders.csv --key id --keep-values --memory 8MiB")
			expect.NoError(t, os.Remove(f.path("orders.csv")))
			if day == 0 {
				continue
			}
			c := decode[drill](t, f.run(1, "drill orders --format json").stdout).Comparison
			got := workload.Counts{Changed: c.Counts["CHANGED"], Added: c.Counts["ADDED"], Removed: c.Counts["REMOVED"]}
			if got != want || uint64(len(c.Rows)) != want.Changed+want.Added+want.Removed {
				t.Errorf("hard case %v, day %d: %+v in %d rows, want %+v", hard, day, got, len(c.Rows), want)
			}
			contains(t, f.run(1, "drill orders").stdout, "Only 50 rows are shown; --limit 0 lists all.")
		}
	}
}
