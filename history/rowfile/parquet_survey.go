package rowfile

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/store/run"
)

// A survey narrows down the types that hold all of a column's values. Neither a
// JSON key nor the logical profile records one, and a database's own has values
// that Parquet's lacks, such as an infinite date.
type survey struct {
	seen tagSet
	// own is the source's type, for as long as it holds them all.
	own *shape
	// usual are the others that still do, the best first.
	usual []*shape
	// longest is the size of the longest payload.
	longest int
	// whole and scale are the most digits before and after a number's point.
	whole, scale int
	// rescaled is set by numbers of several scales, and noDecimal by a value that is no plain number.
	rescaled, noDecimal bool
	row                 parquet.Row
}

var usualTypes = []string{
	"int64", "float64", "bool", "date", "time(us)", "time(ns)", "timestamp(us)", "timestamp(ns)",
	"timestamp(us,utc)", "timestamp(ns,utc)", "uuid", "json", "bytes",
}

// parquetOnly matches the names of types that no database has.
var parquetOnly = regexp.MustCompile(`^(u?int(8|16|32|64|96)|float(16|32|64)|time(stamp)?\([mun]s.*|(list|map|struct)<.*)$`)

func fromParquet(columns []record.Field) bool {
	return slices.ContainsFunc(columns, func(f record.Field) bool {
		c := f.Column()
		return c.Tag != record.Dynamic && parquetOnly.MatchString(c.Native)
	})
}

// ownShape returns the type that a column had in its source, if Parquet has it.
func ownShape(f record.Field, fromParquet bool) *shape {
	c := f.Column()
	name := c.Native
	if name == "" && fromParquet {
		name = c.Tag.String()
	}
	if name == "interval" && !fromParquet { // PostgreSQL's is another type
		return nil
	}
	if s := shapeNamed(name); s != nil && s.tag() == c.Tag {
		return s
	}
	return nil
}

// rowCopies is about how many times over the writer and the reader hold a row.
const rowCopies = 32

// surveyColumns tries no other type on a column that has its own, unless that fails,
// which is rare and costs a second pass.
func surveyColumns(r *history.Restored, memory int64) ([]survey, error) {
	surveys := make([]survey, len(r.Columns))
	var usual []*shape
	for _, name := range usualTypes {
		usual = append(usual, shapeNamed(name))
	}
	parquetSource := fromParquet(r.Columns)
	var all, hopeful, failed []int
	for column, f := range r.Columns {
		all = append(all, column)
		surveys[column].own = ownShape(f, parquetSource)
		if surveys[column].own != nil {
			hopeful = append(hopeful, column)
		} else {
			surveys[column].usual = slices.Clone(usual)
		}
	}
	if err := surveyRows(r, surveys, all, memory); err != nil {
		return nil, err
	}
	for _, column := range hopeful {
		if surveys[column].own == nil {
			surveys[column] = survey{usual: slices.Clone(usual)}
			failed = append(failed, column)
		}
	}
	if len(failed) == 0 {
		return surveys, nil
	}
	return surveys, surveyRows(r, surveys, failed, memory)
}

// surveyRows adds every value of some columns to their surveys.
func surveyRows(r *history.Restored, surveys []survey, columns []int, memory int64) error {
	for row, err := range r.Rows() {
		if err != nil {
			return err
		}
		size := int64(0)
		for _, column := range columns {
			surveys[column].add(row[column])
			size += int64(len(row[column].Data))
		}
		if rowCopies*size > memory {
			return &run.MemoryError{What: fmt.Sprintf("writing a row of %d MiB as Parquet", size>>20), Needs: rowCopies * size}
		}
	}
	return nil
}

func (s *survey) add(v record.Value) {
	first := s.seen&^nothing == 0
	s.seen |= tagsOf(v.Tag)
	s.longest = max(s.longest, len(v.Data))
	if nothing.has(v.Tag) {
		return
	}
	if s.own != nil && s.own.tag() == record.Text { // which can spell a value of any declared type
		s.keepOwnIfItHolds(record.Value{Tag: record.Text, Data: v.Data})
	} else if s.own != nil {
		s.keepOwnIfItHolds(v)
	}
	s.usual = slices.DeleteFunc(s.usual, func(candidate *shape) bool { return !s.holds(candidate, v) })
	s.noDecimal = s.noDecimal || !numbers.has(v.Tag)
	if s.noDecimal {
		return
	}
	whole, fraction, ok := splitDecimal(v.Data)
	if !ok {
		s.noDecimal = true
		return
	}
	s.rescaled = s.rescaled || !first && len(fraction) != s.scale
	s.whole = max(s.whole, len(whole))
	s.scale = max(s.scale, len(fraction))
}

func (s *survey) keepOwnIfItHolds(v record.Value) {
	if !s.holds(s.own, v) {
		s.own = nil
	}
}

func (s *survey) holds(candidate *shape, v record.Value) (ok bool) {
	if candidate.tag() != v.Tag && (!numbers.has(v.Tag) || !numbers.has(candidate.tag())) {
		return false
	}
	if candidate.scalar != nil {
		_, ok = candidate.scalar.encode(v.Data)
		return ok
	}
	s.row, ok = candidate.appendValue(s.row[:0], v, 0)
	return ok
}

// choose returns the best type that is left, and else text.
func (s *survey) choose(f record.Field) *shape {
	if s.own != nil {
		return s.own
	}
	family := s.seen.family(f)
	floats := s.seen.has(record.Float) || f.Tag == record.Float
	var best *shape
	for _, candidate := range slices.Backward(s.usual) {
		tag := candidate.tag()
		if tag == family || family == record.Number && (tag == record.Float || tag == record.Integer && !floats) {
			best = candidate
		}
	}
	exact := best != nil && (best.tag() == record.Integer || floats)
	if family == record.Number && !exact && !s.noDecimal {
		// Most programs read a decimal of more than 38 digits as a float, or not at all.
		digits := max(s.whole+s.scale, 1)
		if decimal := decimals(digits, s.scale); decimal != nil && (digits <= 38 || best == nil) {
			return &shape{scalar: decimal}
		}
	}
	if best == nil {
		return shapeNamed("text")
	}
	return best
}
