package csv_test

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

func eachInCorpus(t *testing.T, folder string, check func(t *testing.T, path, data string, table sourcetest.Table)) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("../../../../shared/corpus", folder, "*.csv"))
	if len(paths) == 0 {
		t.Skip("the corpus is absent")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			table, err := read(csv.Format{}, string(data), 1000)
			if err != nil {
				t.Fatal(err)
			}
			check(t, path, string(data), table)
		})
	}
}

func TestCorpusSpectrum(t *testing.T) {
	eachInCorpus(t, "csv-spectrum", func(t *testing.T, path, _ string, table sourcetest.Table) {
		var got, want []map[string]string
		expected, err := os.ReadFile(strings.TrimSuffix(path, ".csv") + ".json")
		if err != nil || json.Unmarshal(expected, &want) != nil {
			t.Fatal("cannot read the expected rows", err)
		}
		for i, row := range table.Strings() {
			got = append(got, map[string]string{})
			for j, name := range table.Names() {
				got[i][name] = row[j]
			}
		}
		if !reflect.DeepEqual(got, want) || said(table) != "" {
			t.Errorf("got %q and %q, want %q", got, said(table), want)
		}
	})
}

func TestCorpusSP500(t *testing.T) {
	eachInCorpus(t, "sp500", func(t *testing.T, _, data string, table sourcetest.Table) {
		oracle := stdcsv.NewReader(strings.NewReader(data))
		oracle.FieldsPerRecord = -1
		all, err := oracle.ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		want := slices.DeleteFunc(slices.Clone(all[1:]), func(row []string) bool { return len(row) != len(all[0]) })
		if !slices.Equal(table.Names(), all[0]) || !reflect.DeepEqual(table.Strings(), want) {
			t.Errorf("the rows under %q differ from those of encoding/csv", table.Names())
		}
		if ragged := len(all) - 1 - len(want); len(table.Lost) != ragged || len(table.Header.Notes) > 0 {
			t.Errorf("lost %d rows of %d ragged ones, and noted %q", len(table.Lost), ragged, table.Header.Notes)
		}
	})
}
