package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
)

// A layout is the columns of a table, which every share works out alike.
//
// The first part that opens sets them. Parts whose columns are dynamic, as in JSON,
// give the union of their names. Under the logical profile, other parts may drift.
type layout struct {
	source.Header
	// union is set if the parts may drift.
	union *union
	// onlyNulls says, where they may not, which columns have no value in the first part.
	onlyNulls map[int]bool
}

// A mapping says where one of the table's columns is in a part.
type mapping struct {
	column   int        // an index in the part's columns, or -1
	absent   record.Tag // of the cells of a column that the part lacks
	toNumber bool
}

func (t *table) layOut(ctx context.Context, opts source.ReadOptions) (*layout, error) {
	var (
		l        *layout
		firstErr error
		seen     = map[string]bool{}
	)
	opts.Share = source.Share{}
	isBuiltin := t.isBuiltin()
	openPart := func(ctx context.Context, i int) (*part, error) { return t.openPart(ctx, i, opts) }
	queue := ahead.Queue[*part]{
		Count: len(t.found.files), Open: openPart, Discard: (*part).close, Limit: opts.Held() / 4,
		Early: func(int) bool { return isBuiltin },
	}
	defer queue.Close()
	for i := range t.found.files {
		open := openPart
		if l != nil && l.union == nil { // the keys of every part are wanted, and to find them is work
			open = queue.Take
		}
		p, err := open(ctx, i)
		switch {
		case err != nil && ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, errEmptyPart):
			continue
		case err != nil:
			firstErr = cmp.Or(firstErr, naming(t.partName(i), err)) // and a loss when its turn comes
			continue
		}
		if l == nil {
			l = newLayout(p, opts.Profile)
			// Our own formats all vouch for their cells, and a path's values have been checked.
			l.WellFormed = p.reader.Header().WellFormed && isBuiltin
		}
		l.add(p, seen)
		p.close()
		if len(l.Columns) > record.MaxColumns {
			return nil, source.Refuse("%s has more than %d columns; choose some with --columns", t.dir.locate("."), record.MaxColumns)
		}
		if l.union == nil && !dynamic(l.Columns[:min(p.width, len(l.Columns))]) {
			break
		}
	}
	switch {
	case l == nil && firstErr != nil:
		return nil, firstErr
	case l == nil:
		return new(layout), nil // every part is empty
	case l.Opaque:
		return nil, source.Refuse("%s: whole files cannot be the parts of a table; leave out --as-table", t.dir.locate("."))
	case l.union != nil:
		l.Notes = l.union.notes()
	}
	return l, nil
}

func newLayout(first *part, profile record.Profile) *layout {
	h := first.reader.Header()
	l := &layout{Header: source.Header{Opaque: h.Opaque, Ordered: h.Ordered, Spelling: h.Spelling}}
	l.Advice = h.Advice
	l.LooksLikeData = h.LooksLikeData
	if profile == record.Logical && !dynamic(h.Columns) && !h.Opaque {
		l.union = newUnion(first)
		return l
	}
	l.onlyNulls = map[int]bool{}
	for column := range first.width {
		l.onlyNulls[column] = first.onlyNulls(column)
	}
	return l
}

// add takes in a part's columns, unless it does not belong with the first.
func (l *layout) add(p *part, seen map[string]bool) {
	if l.lacksHeader(p) {
		return
	}
	if l.union != nil {
		if l.checkFormat(p) == nil {
			l.union.add(p)
		}
		l.Columns = l.union.columns
		return
	}
	if len(l.Columns) > 0 && !dynamic(p.columns[:p.width]) {
		return
	}
	for _, c := range p.columns {
		if !seen[c.Name] {
			seen[c.Name] = true
			l.Columns = append(l.Columns, c)
		}
	}
}

// dynamic reports whether the columns are merely those that some row has.
func dynamic(columns []record.Column) bool {
	return !slices.ContainsFunc(columns, func(c record.Column) bool { return c.Tag != record.Dynamic })
}

func (l *layout) checkFormat(p *part) error {
	if !slices.Equal(p.reader.Header().Spelling, l.Spelling) {
		return errors.New("it is not in the same format as the table's first part")
	}
	return nil
}

// lacksHeader reports whether a part has other names than the table, where either
// may be a row of data. Such names are neither united nor quoted.
func (l *layout) lacksHeader(p *part) bool {
	if len(l.Columns) == 0 || !l.LooksLikeData && !p.reader.Header().LooksLikeData {
		return false
	}
	names := func(columns []record.Column) []string {
		var all []string
		for _, c := range columns {
			all = append(all, c.Name)
		}
		slices.Sort(all)
		return all
	}
	return !slices.Equal(names(p.columns), names(l.Columns))
}

// fit maps the part's columns to the table's by name, or says how they disagree.
func (l *layout) fit(p *part) error {
	if err := l.checkFormat(p); err != nil {
		return err
	}
	if l.lacksHeader(p) {
		return source.Advice{Reason: "its first row is not that of the table's first part; if the parts have no header", Option: "no-header"}
	}
	match := l.matchExactly
	if l.union != nil {
		match = l.union.match
	}
	if err := match(p); err != nil {
		return err
	}
	p.asIs = p.width == len(l.Columns) && len(p.repeated)+len(p.vacant) == 0
	for at, from := range p.from {
		p.asIs = p.asIs && from == mapping{column: at}
	}
	return nil
}

func (l *layout) matchExactly(p *part) error {
	const drift = "; --profile logical unites parts that drift"
	index := make(map[string]int, len(p.columns))
	for i, c := range p.columns {
		index[c.Name] = i
	}
	for at, want := range l.Columns {
		i, ok := index[want.Name]
		delete(index, want.Name)
		switch {
		case !ok && want.Tag == record.Dynamic:
			p.from = append(p.from, mapping{column: -1, absent: record.Missing})
		case !ok:
			return fmt.Errorf("it lacks column %q, which the table's first part has%s", want.Name, drift)
		case p.columns[i] == want:
			p.from = append(p.from, mapping{column: i})
		case family(p.columns[i].Tag) == family(want.Tag), l.onlyNulls[at], p.onlyNulls(i):
			return fmt.Errorf("%w%s", otherType(p.columns[i], want, "the table's first part"), drift)
		default:
			return otherType(p.columns[i], want, "the table's first part")
		}
	}
	for _, c := range p.columns {
		if _, extra := index[c.Name]; extra {
			return fmt.Errorf("it has column %q, which the table's first part lacks%s", c.Name, drift)
		}
	}
	return nil
}

func otherType(here, there record.Column, where string) error {
	return fmt.Errorf("column %q is %s here but %s in %s", here.Name, typeOf(here), typeOf(there), where)
}

func typeOf(c record.Column) string { return cmp.Or(c.Native, c.Tag.String()) }
