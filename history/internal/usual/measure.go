package usual

import "math"

// A Kind is a sort of measure.
type Kind uint8

// These are counts, for the whole dataset.
const (
	// Activity is the number of records that differ. Where records were not
	// retained it is the change in the number of rows, or 1 if only their content changed.
	Activity Kind = iota
	RowsGained
	RowsLost
	SchemaChanged
	Added
	Removed
	Changed
	Repeated
)

// These are for one column, apart from Copies.
const (
	// ColumnChanged and Moved are counts.
	ColumnChanged Kind = iota + Repeated + 1
	Moved
	// Rise and Fall are factors, and Largest, Smallest and Typical magnitudes.
	Rise
	Fall
	Largest
	Smallest
	Typical
	// The rest are shares of the added rows.
	Copies
	Trait
	AtLeast
	Below
	InHour
	HasValue
)

// A Measure names one number that a step has.
type Measure struct {
	Kind   Kind
	Column string
	// Value is the one that HasValue counts.
	Value string
	// detail is the move, the trait, the bin or the hour. For Activity it is the level.
	detail int
}

// IsShare reports whether the measure is a share of the added rows, from 0 to 1.
func (m *Measure) IsShare() bool { return m.Kind >= Copies }

func (m *Measure) isCount() bool { return m.Kind <= Moved }

// OfArrivals reports whether the measure is of what the added rows hold.
func (m *Measure) OfArrivals() bool { return m.Kind >= Largest }

func (m *Measure) level() Level {
	switch {
	case m.Kind == Activity:
		return Level(m.detail)
	case m.Kind <= SchemaChanged:
		return Rows
	case m.Kind <= Repeated:
		return Records
	case m.Kind == ColumnChanged:
		return Columns
	}
	return Values
}

// In returns the measure's value in a step, or NaN if the step does not have it.
func (m *Measure) In(s *Step) float64 {
	x, ok := m.raw(s, 0)
	switch {
	case !ok:
		return math.NaN()
	case m.IsShare():
		return x / float64(s.Arrived)
	}
	return m.shown(x)
}

// shown undoes the logarithm in which factors and magnitudes are judged.
func (m *Measure) shown(raw float64) float64 {
	if m.isCount() || m.IsShare() {
		return raw
	}
	return math.Exp2(raw)
}

// raw returns a count, even for a share, or a logarithm. guess is the column's likely position.
func (m *Measure) raw(s *Step, guess int) (x float64, ok bool) {
	if s.Level < m.level() || m.OfArrivals() && s.Arrived == 0 {
		return 0, false
	}
	if m.Kind < ColumnChanged || m.Kind == Copies {
		return float64(m.total(&s.Totals)), true
	}
	c := s.column(m.Column, guess)
	if c == nil {
		return 0, false
	}
	switch m.Kind {
	case ColumnChanged:
		return float64(c.Changed), true
	case Moved:
		return float64(c.Moves[m.detail]), true
	case Rise:
		return float64(c.Rise) / 16, true
	case Fall:
		return float64(c.Fall) / 16, true
	case Largest:
		return float64(c.Sizes.last() + 1), len(c.Sizes.UpTo) > 0
	case Smallest:
		return float64(c.Sizes.First), len(c.Sizes.UpTo) > 0
	case Typical:
		return c.typical(), len(c.Sizes.UpTo) > 0
	case Trait:
		return float64(c.Traits[m.detail]), true
	case AtLeast:
		return c.Sizes.atLeast(m.detail), true
	case Below:
		return c.Sizes.atMost(m.detail - 1), true
	case InHour:
		return c.Hours.in(m.detail), true
	default:
		least, _ := c.rowsWith(m.Value)
		return least, true
	}
}

func (m *Measure) total(t *Totals) uint64 {
	switch m.Kind {
	case Activity:
		return t.activity(Level(m.detail))
	case RowsGained:
		return t.gained()
	case RowsLost:
		return t.RowsBefore - min(t.RowsAfter, t.RowsBefore)
	case SchemaChanged:
		if t.SchemaChanged {
			return 1
		}
		return 0
	case Added:
		return t.Added
	case Removed:
		return t.Removed
	case Changed:
		return t.Changed
	case Repeated:
		return t.Repeated
	default:
		return t.Copies
	}
}
