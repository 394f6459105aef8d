package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/words"
)

const (
	// fewInDoubt is how many rows of a dataset are listed for being only UNKNOWN or
	// INCOMPARABLE, unless those were asked for.
	fewInDoubt = 20
	// valueBytes is shared among the rows. Each shows one value however long.
	valueBytes = 4 << 20
)

type rowList struct {
	Rows []row
	// Unlisted is the number of rows that were left out, if any were.
	Unlisted                              string
	Findings, Datasets, Statuses, Columns []option
	Notices                               []notice
	// columns has each changed column's option, from 1.
	columns map[string]int
}

type option struct{ Value, Name string }

type row struct {
	Look         look
	Dataset      int
	Name, Remark string
	Key          []cell
	// Changes has the changed values, and Rest those of a row with nothing to compare.
	Changes, Rest []cell
	// Columns has the options of the changed columns, and Findings the numbers of its findings.
	Columns  string
	Findings []int
}

type cell struct {
	Column   string
	Old, New []piece
}

// A group is the rows of one dataset with one status and first finding. Groups
// share the room evenly, so that one removal shows beside a million changes.
type group struct {
	// finding is noFinding for the rest of the rows, which so come last.
	finding int
	rank    int
	status  compare.Status
}

const noFinding = math.MaxInt

func compareGroups(a, b group) int {
	return cmp.Or(cmp.Compare(a.finding, b.finding), urgency(a.status)-urgency(b.status), a.rank-b.rank, cmp.Compare(a.status, b.status))
}

// each visits the rows that stand on their own, until visit returns false.
func (s *subject) each(visit func(group, *history.Row) bool) error {
	covered := uint64(compare.NullID)
	for r, err := range s.Rows() {
		if err != nil {
			return err
		}
		if r.Level == compare.Dataset || r.Level == compare.Container && !s.After.Imported ||
			r.Level == compare.Value && r.ParentID == covered && covered != compare.NullID {
			continue
		}
		if len(r.Cells) > 0 {
			covered = r.ArtifactID
		}
		rank, ok := s.rank[r.Dataset]
		if !ok {
			rank = len(s.ranked)
		}
		g := group{finding: noFinding, rank: rank, status: r.Status}
		if numbers := s.marked[r.ArtifactID]; len(numbers) > 0 {
			g.finding = numbers[0]
		}
		if !visit(g, &r) {
			break
		}
	}
	return nil
}

// allot shares the room for rows among the groups, known changes first.
func (s *subject) allot(sizes map[group]int, room int) map[group]int {
	quotas := map[group]int{}
	wants := func(g group) int {
		switch {
		case urgency(g.status) != 1 || slices.Contains(s.opts.Statuses, g.status):
			return sizes[g]
		case g.rank < len(s.ranked) && (s.ranked[g.rank].Mismatch != compare.ReasonNone || retained(s.ranked[g.rank]) < compare.Record):
			return 0 // they would all repeat what is said of the dataset
		}
		return min(sizes[g], fewInDoubt)
	}
	for level := range 3 {
		groups := slices.DeleteFunc(slices.Collect(maps.Keys(sizes)), func(g group) bool { return urgency(g.status) != level })
		slices.SortFunc(groups, func(a, b group) int { return cmp.Or(wants(a)-wants(b), compareGroups(a, b)) })
		for i, g := range groups {
			left := len(groups) - i
			quotas[g] = min(wants(g), (room+left-1)/left)
			room -= quotas[g]
		}
	}
	return quotas
}

func (s *subject) rows(limit int) (list rowList, err error) {
	sizes := map[group]int{}
	level := compare.Record
	err = s.each(func(g group, r *history.Row) bool {
		sizes[g]++
		if len(r.Cells) > 0 || r.Level == compare.Value {
			level = compare.Value
		}
		return true
	})
	if err != nil {
		return list, err
	}
	quotas := s.allot(sizes, limit)
	wanted := 0
	var shown, leftOut history.Counts
	for g, quota := range quotas {
		wanted += quota
		shown[g.status] += uint64(quota)
		leftOut[g.status] += uint64(sizes[g] - quota)
	}
	w := rowWriter{list: &list, share: valueBytes / max(wanted, 1), only: s.opts.Columns}
	list.columns = map[string]int{}
	picked := map[group][]row{}
	err = s.each(func(g group, r *history.Row) bool {
		if len(picked[g]) < quotas[g] {
			listed := w.row(g.rank, r, s.keyNames(g.rank, r))
			listed.Findings = s.marked[r.ArtifactID]
			picked[g] = append(picked[g], listed)
			wanted--
		}
		return wanted > 0
	})
	list.arrange(picked, shown)

	all := s.command(level, "--format", "csv")
	if leftOut.Total() > 0 {
		list.Unlisted = words.Number(leftOut.Total())
		which := ": the first of each dataset and status, known changes before doubt"
		if shown.Total() == 0 {
			which = ""
		} else if shown.Changes() > 0 && leftOut.Changes() == 0 && len(s.narrowing()) == 0 {
			which = ", with every row that is known to differ"
		}
		list.Notices = append(list.Notices, notice{fmt.Sprintf("This file lists %s of %s%s. Left out, and not searched: %s.",
			words.Number(shown.Total()), words.Count(shown.Total()+leftOut.Total(), "row"), which, leftOut.Tally(true)), all})
	}
	if w.shortened > 0 {
		list.Notices = append(list.Notices, notice{"Long values or further columns are left out of " + words.Count(w.shortened, "row") + ", where marked, and not searched.", all})
	}
	list.Notices = append(list.Notices, s.unlistable()...)
	return list, err
}

func (l *rowList) arrange(picked map[group][]row, shown history.Counts) {
	seen := map[int]bool{}
	for _, g := range slices.SortedFunc(maps.Keys(picked), compareGroups) {
		l.Rows = append(l.Rows, picked[g]...)
		if !seen[g.rank] {
			seen[g.rank], l.Datasets = true, append(l.Datasets, option{strconv.Itoa(g.rank), picked[g][0].Name})
		}
	}
	findings := map[int]bool{}
	for _, r := range l.Rows {
		for _, number := range r.Findings {
			findings[number] = true
		}
	}
	for _, number := range slices.Sorted(maps.Keys(findings)) {
		l.Findings = append(l.Findings, option{strconv.Itoa(number), "Finding " + strconv.Itoa(number)})
	}
	for status, n := range shown {
		if look := lookOf(compare.Status(status)); n > 0 {
			l.Statuses = append(l.Statuses, option{look.Class, look.Word})
		}
	}
	slices.SortFunc(l.Columns, func(a, b option) int { return cmp.Compare(a.Name, b.Name) })
}

// Lists reports whether any row of a finding is listed.
func (l rowList) Lists(finding int) bool {
	return slices.ContainsFunc(l.Findings, func(o option) bool { return o.Value == strconv.Itoa(finding) })
}

// unlistable tells of the rows that the comparison itself does not have.
func (s *subject) unlistable() (notices []notice) {
	if flags := s.narrowing(); len(flags) > 0 {
		notices = append(notices, notice{Text: "The rows were selected with " + clip(shell(flags...), longestLine) + "."})
	}
	if s.opts.Resolution == compare.Dataset {
		return append(notices, notice{"Only datasets were compared.", s.command(compare.Record)})
	}
	coarse := 0
	for _, d := range s.ranked {
		if d.Status == compare.Changed && retained(d) < compare.Record {
			coarse++
		}
	}
	if coarse > 0 {
		notices = append(notices, notice{Text: "Rows are not known for " + words.Count(coarse, "changed dataset") + ", since a side retained no records" + s.remedy("--key") + "."})
	}
	return notices
}

func (s *subject) keyNames(rank int, r *history.Row) []string {
	if rank == len(s.ranked) {
		return nil
	}
	d := s.ranked[rank]
	if r.Flags.Has(compare.AfterPresent) {
		return cmp.Or(d.After, d.Before).Key
	}
	return cmp.Or(d.Before, d.After).Key
}

// A rowWriter copies from rows as much as their share of the page holds.
type rowWriter struct {
	list  *rowList
	share int
	// only, if not empty, has the columns to show first.
	only      []string
	shortened int
}

func (w *rowWriter) row(rank int, r *history.Row, key []string) row {
	out := row{Look: lookOf(r.Status), Dataset: rank, Name: name(r.Dataset)}
	var (
		t       typesetter
		columns []string
		more    int
	)
	for i := range r.Key {
		out.Key = append(out.Key, cell{New: t.values(r.Key[i : i+1])})
		if len(key) == len(r.Key) && key[i] != "*" {
			out.Key[i].Column = name(key[i])
		}
	}
	if r.Key == nil {
		out.Key = []cell{{New: []piece{{Text: name(r.Label)}}}}
	}
	for _, c := range w.cells(r, key) {
		switch {
		case t.bytes > w.share && len(out.Changes)+len(out.Rest) > 0:
			more++
		case c.Status == compare.Changed:
			before, after := t.change(c.Before, c.After)
			out.Changes = append(out.Changes, cell{t.name(c.Column), before, after})
			columns = append(columns, w.column(c.Column))
		case c.After != nil:
			out.Rest = append(out.Rest, cell{Column: t.name(c.Column), New: t.values(c.After)})
		default:
			out.Rest = append(out.Rest, cell{Column: t.name(c.Column), New: t.values(c.Before)})
		}
	}
	remarks := remarksOn(r)
	if more > 0 {
		remarks = append(remarks, words.Count(more, "more column")+" left out")
	}
	if more > 0 || t.shortened {
		w.shortened++
	}
	out.Remark = strings.Join(remarks, "; ")
	out.Columns = strings.Join(columns, " ")
	return out
}

// cells returns what is worth showing: a row's changes, or else its values.
func (w *rowWriter) cells(r *history.Row, key []string) []history.Cell {
	if r.Level == compare.Value {
		return []history.Cell{{Column: r.Label, Status: r.Status, Before: r.Before.Values, After: r.After.Values}}
	}
	whole := r.Status != compare.Changed || slices.Equal(key, []string{"*"})
	var first, rest []history.Cell
	for _, c := range r.Cells {
		switch {
		case slices.Contains(key, c.Column):
		case c.Status != compare.Changed && (!whole || c.Before == nil && c.After == nil):
		case slices.Contains(w.only, c.Column):
			first = append(first, c)
		default:
			rest = append(rest, c)
		}
	}
	return append(first, rest...)
}

func (w *rowWriter) column(label string) string {
	l := w.list
	if l.columns[label] == 0 {
		l.columns[label] = len(l.Columns) + 1
		l.Columns = append(l.Columns, option{strconv.Itoa(l.columns[label]), name(label)})
	}
	return strconv.Itoa(l.columns[label])
}

func remarksOn(r *history.Row) (remarks []string) {
	if before, after := r.Before.Rows, r.After.Rows; max(before, after) > 1 {
		remarks = append(remarks, fmt.Sprintf("rows with this key: %s in A, %s in B", words.Number(before), words.Number(after)))
	}
	switch inBefore, inAfter := r.Flags.Has(compare.BeforePresent), r.Flags.Has(compare.AfterPresent); {
	case urgency(r.Status) != 1:
	case r.Reason == compare.ReasonOrderedOffsetMismatch:
		remarks = append(remarks, fmt.Sprintf("moved from row %s to row %s", words.Number(r.Before.Position+1), words.Number(r.After.Position+1)))
	case r.Reason == compare.ReasonDiscoveryIncomplete && !inAfter:
		remarks = append(remarks, "seen only in A, but B is incomplete")
	case r.Reason == compare.ReasonDiscoveryIncomplete && !inBefore:
		remarks = append(remarks, "seen only in B, but A is incomplete")
	default:
		remarks = append(remarks, reasonText(r.Reason))
	}
	return remarks
}
