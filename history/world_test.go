package history_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
)

// A world is data that drifts, breaks and is captured in changing ways.
type world struct {
	*rand.Rand
	sheets  []*sheet
	ordered bool
	taken   int
	// listed is true if the last request's sources all list their datasets in full.
	listed bool
}

type sheet struct {
	container, name string
	columns         []string
	rows            [][]any
	rules           history.Rules
	// What the last request finds: seen has the rows that can be read.
	absent, unreadable, cut bool
	seen                    [][]any
}

func (s *sheet) label() string {
	if s.container == "" {
		return s.name
	}
	return s.container + "/" + s.name
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), ordered: seed%4 == 3}
	for _, place := range [][2]string{{"db", "a"}, {"db", "b"}, {"lake", "c"}, {"", "solo"}} {
		s := &sheet{container: place[0], name: place[1], columns: []string{"id", "k", "v", "w"}}
		for range w.IntN(7) {
			s.rows = append(s.rows, w.row())
		}
		w.rekey(s)
		w.sheets = append(w.sheets, s)
	}
	return w
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *world) cell() any { return []any{nil, "", "x", "y,z", 7, true}[w.IntN(6)] }

func (w *world) row() []any {
	row := []any{w.IntN(14), []any{nil, "p", "q"}[w.IntN(3)], w.cell(), w.cell(), w.cell()}
	if w.oneIn(12) {
		row[0] = nil
	}
	return row
}

func (w *world) rekey(s *sheet) {
	s.rules = history.Rules{Key: [][]string{{"id"}, {"id"}, {"id"}, {"id"}, {"k", "id"}, {"k", "id"}, {"*"}, nil}[w.IntN(8)]}
	w.retain(s)
}

func (w *world) retain(s *sheet) {
	if s.rules.Key != nil {
		s.rules.Resolution = []compare.Level{compare.Dataset, compare.Record, compare.Record, compare.Value, compare.Value, compare.Value, compare.Value}[w.IntN(7)]
		s.rules.KeepValues = s.rules.Resolution == compare.Value && w.oneIn(2)
	}
}

func (w *world) drift(s *sheet) {
	for range w.IntN(4) {
		i := w.IntN(len(s.rows) + 1)
		switch {
		case i == len(s.rows) || w.oneIn(5):
			s.rows = slices.Insert(s.rows, i, w.row())
		case w.oneIn(3):
			s.rows = slices.Delete(s.rows, i, i+1)
		case w.oneIn(10):
			s.rows = append(s.rows, s.rows[i])
		default:
			s.rows[i] = slices.Clone(s.rows[i])
			s.rows[i][2+w.IntN(2)] = w.cell()
		}
	}
	switch w.IntN(20) {
	case 0:
		w.rekey(s)
	case 1, 2:
		w.retain(s)
	case 3, 4:
		s.columns = [][]string{{"id", "k", "v", "w"}, {"id", "k", "v"}, {"id", "k", "v", "w", "a"}}[w.IntN(3)]
	}
}

func (w *world) open(s *sheet) source.Source {
	s.absent, s.unreadable, s.cut, s.seen = s.container != "" && w.oneIn(9), w.oneIn(12), w.oneIn(8), nil
	if s.unreadable {
		return nil
	}
	for _, row := range s.rows {
		if !s.cut || !w.oneIn(3) {
			s.seen = append(s.seen, row[:len(s.columns)])
		}
	}
	table := source.Table{Columns: s.columns, Rows: s.seen}
	if s.cut && w.oneIn(2) {
		table.Rows = slices.Insert(slices.Clone(s.seen), w.IntN(len(s.seen)+1), []any{"too short"})
	} else if s.cut {
		table.Stream = func(yield func([]any, error) bool) { yield(nil, errors.New("cut off")) }
	}
	return table
}

// next lets the data drift and returns a request for it, now and then a backfill.
func (w *world) next() history.Request {
	w.taken++
	q := history.Request{
		ID: fmt.Sprint("s", w.taken), Ordered: w.ordered != w.oneIn(25),
		Time: time.Date(2020, 1, 1, w.taken-20*w.IntN(5)/4*w.IntN(2), 0, 0, 0, time.UTC),
	}
	db, lake := shelve(), shelve()
	db.short, lake.down = w.oneIn(8), w.oneIn(12)
	w.listed = !db.short && !lake.down
	q.Sources = []history.Source{{Name: "db", Source: db}, {Name: "lake", Source: lake}}
	for _, s := range w.sheets {
		w.drift(s)
		table := w.open(s)
		q.Datasets = append(q.Datasets, history.DatasetRules{Match: s.label(), Rules: s.rules})
		s.absent = s.absent || s.container == "lake" && lake.down
		switch {
		case s.absent:
		case s.container == "db":
			db.tables[s.name] = table
		case s.container == "lake":
			lake.tables[s.name] = table
		case table == nil:
			w.listed, q.Sources = false, append(q.Sources, history.Source{Name: s.name, Source: shelf{down: true}})
		default:
			q.Sources = append(q.Sources, history.Source{Name: s.name, Source: table})
		}
	}
	return q
}
