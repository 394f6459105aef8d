package history

import (
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/explain"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/history/internal/schema"
)

// A Finding says what happened to the records of one segment of a dataset. It
// describes evidence, and has no say in any status.
type Finding struct {
	Kind FindingKind
	// Column is empty if the finding is about whole rows. Also lists other columns
	// that had the same transform in the same rows.
	Column string
	Also   []string
	// Transform is nil if the changes have none in common, or values were not kept.
	Transform *Transform
	// Where lists conditions that must all hold for a record as it was, or for an
	// added one as it is. It is empty for the whole dataset and for scattered rows.
	Where []Condition
	// Rows counts the records that the finding accounts for, and SegmentRows all
	// that meet Where: on the later side if Kind is [RowsAdded], and otherwise
	// on the earlier. Both are exact.
	Rows, SegmentRows uint64
	// Examples has the first few of the records.
	Examples []FindingExample

	// Novelty is set if these are added rows whose Column is unlike that of the
	// rows that were there. Transform then says in what way, if one does.
	Novelty *Novelty
	// Routine is true for what live tables do every day: rows are added at the
	// end, and times are brought up to date.
	Routine bool
	// Usually, unless it is empty, says in words what the dataset's earlier steps
	// were like in this respect, and Unusual whether this one is out of line.
	Usually string
	Unusual bool
}

// A FindingKind says what happened to the records of a [Finding].
type FindingKind string

// A key is repeated if it has more rows than it had, and more than one.
const (
	RowsChanged  FindingKind = "changed"
	RowsAdded    FindingKind = "added"
	RowsRemoved  FindingKind = "removed"
	RowsRepeated FindingKind = "repeated"
)

// A Condition is a set of values that a column may have, or else an inclusive
// range in which a nil bound is open. A range is of numbers or times if the
// column's values read as such, and otherwise of text. No blank is in a range.
type Condition struct {
	Column   string
	In       []record.Value
	Min, Max *record.Value
}

// A Novelty is what sets the values of some added rows apart.
type Novelty struct {
	// Values, if set, says which those values are. The factor of a [OpScale] is
	// then rough: the ratio of their median to that of the earlier rows.
	Values *Condition
	// Precedents counts the earlier records with such a value, and Earlier all of them.
	Precedents, Earlier uint64
}

// A FindingExample is one of the records of a [Finding].
type FindingExample struct {
	Key Key
	// BeforeRows and AfterRows count the rows that have the key.
	BeforeRows, AfterRows uint64
	// Before and After are the values of the finding's column, if it has one and
	// they were kept. Of a key with several rows they are one pair.
	Before, After *record.Value
	// Row has the record's first row if it has no key but its own content.
	Row []record.Value
}

// An Op is a family of transforms.
type Op string

// The operations, with the fields of [Transform] that each uses.
const (
	OpScale    Op = "scale"    // by the factor Amount, and then rounded
	OpShift    Op = "shift"    // by Amount, in Unit if the values are times
	OpSet      Op = "set"      // to Value
	OpMap      Op = "map"      // by Pairs
	OpRound    Op = "round"    // to Amount of Unit
	OpTruncate Op = "truncate" // to Amount of Unit
	OpCase     Op = "case"     // to Letters
	OpTrim     Op = "trim"     // space went from the ends, or came if Padded is set
	OpAffix    Op = "affix"    // Went, Came or both
	OpRespell  Op = "respell"  // the same number or time, written another way
	OpSwap     Op = "swap"     // with the column With
)

// A Transform takes the old value of a cell to the new one.
type Transform struct {
	Op     Op
	Amount float64
	// Rough is true if Amount is only about what each cell moved by, as happens
	// where ordinary changes came on top.
	Rough bool
	// Unit is "decimal place", "character", "second", "minute", "hour", "day",
	// "month" or "year". It is empty for a plain number.
	Unit  string
	Value record.Value
	// Pairs has the commonest first.
	Pairs []ValuePair
	// Letters is "upper", "lower" or "mixed".
	Letters    string
	Padded     bool
	Went, Came Affixes
	With       string
}

// A ValuePair is a value and what it became.
type ValuePair struct{ Old, New record.Value }

// Affixes are what stands before and after the part of a text that stays.
type Affixes struct{ Prefix, Suffix string }

var findingKinds = [...]FindingKind{
	explain.Changed: RowsChanged, explain.Added: RowsAdded, explain.Removed: RowsRemoved, explain.Repeated: RowsRepeated,
}

func newFindings(set *findings.Set, found []*explain.Finding) []Finding {
	out := make([]Finding, len(found))
	for i, f := range found {
		out[i] = newFinding(set, f)
	}
	return out
}

func newFinding(set *findings.Set, f *explain.Finding) Finding {
	out := Finding{
		Kind: findingKinds[f.Kind], Transform: newTransform(set, f.Transform), Rows: f.Rows, SegmentRows: f.SegmentRows,
		Routine: f.Routine, Usually: f.Habit.Words, Unusual: f.Habit.Unusual,
	}
	if columns := set.ColumnsOf(f); columns != nil {
		out.Column = columns[0]
		out.Also = columns[1:]
	}
	for i := range f.Where {
		out.Where = append(out.Where, newCondition(set, &f.Where[i]))
	}
	if n := f.Novelty; n != nil {
		out.Novelty = &Novelty{Precedents: n.Precedents, Earlier: n.Earlier}
		if n.Values != nil {
			out.Novelty.Values = new(newCondition(set, n.Values))
		}
	}
	for _, r := range f.Examples {
		out.Examples = append(out.Examples, newFindingExample(set, f, r))
	}
	return out
}

func newCondition(set *findings.Set, c *explain.Condition) Condition {
	return Condition{Column: set.Columns[c.Column].Name, In: c.In, Min: c.Min, Max: c.Max}
}

func newTransform(set *findings.Set, t *explain.Transform) *Transform {
	if t == nil {
		return nil
	}
	out := &Transform{
		Op: Op(t.Op), Amount: t.Amount, Rough: t.Rough, Unit: string(t.Unit), Value: t.Value, Letters: string(t.Letters),
		Padded: t.Padded, Went: Affixes(t.Went), Came: Affixes(t.Came),
	}
	for _, pair := range t.Pairs {
		out.Pairs = append(out.Pairs, ValuePair(pair))
	}
	if t.Op == explain.Swap {
		out.With = set.Columns[t.With].Name
	}
	return out
}

func newFindingExample(set *findings.Set, f *explain.Finding, r *explain.Record) FindingExample {
	e := FindingExample{BeforeRows: r.BeforeRows, AfterRows: r.AfterRows}
	e.Key, _ = schema.ParseKey(set.Schema, r.Key) // the scan has read it
	if !set.Values {
		return e
	}
	width := len(set.Columns)
	if set.Schema.WholeRow {
		e.Row = append(r.Before, r.After...)[:width]
	}
	switch {
	case f.Column == explain.NoColumn:
	case f.Kind == explain.Added:
		e.After = &r.After[f.Column]
	default:
		for _, edit := range r.Edits(nil, f.Column, width) {
			e.Before = &edit.Old
			e.After = &edit.New
		}
	}
	return e
}
