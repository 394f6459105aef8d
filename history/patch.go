package history

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/explain"
	"github.com/pipewhy/pwhist/history/internal/findings"
	"github.com/pipewhy/pwhist/history/internal/patch"
	"github.com/pipewhy/pwhist/history/internal/repair"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Dialect is the SQL of one kind of database.
type Dialect string

// MySQL is MariaDB's too.
const (
	Postgres Dialect = "postgres"
	MySQL    Dialect = "mysql"
	SQLite   Dialect = "sqlite"
)

// PatchOptions say which rows to turn into which, and how to write that.
type PatchOptions struct {
	Scope Scope
	// From is the snapshot that the table is like now, and To the one that it should be like.
	From, To Ref
	// Dialect is by default that of the database from which the dataset was read.
	Dialect Dialect
	// Table is "table" or "schema.table", with a part that has a dot in double
	// quotes. The default is the dataset's name within its source.
	Table string
	// Columns, if not empty, are the only ones to change. No row then comes or goes.
	Columns []string
	// Finding, unless it is zero, narrows the patch to that finding of [Store.Explain],
	// counted from 1, for the earlier snapshot against the later.
	Finding int
	// Generated names columns that the database computes, where the snapshots do not record that.
	Generated []string
	// AllowInexact gives what can be patched of a dataset that was read in part, or
	// whose values were altered by a rule or left out. No altered value is ever written.
	AllowInexact bool
}

// A Patch is SQL for one transaction. It holds no lock. Its statements may be in a
// temporary file, so it must be closed.
type Patch struct {
	// Availability is [compare.Unavailable] if the snapshots do not hold the values, or
	// cannot be compared. Reason then says why, and to ask for the statements is an error.
	Availability compare.Availability
	Reason       compare.Reason
	Dataset      string
	From, To     Snapshot
	Dialect      Dialect
	// Deleted, Updated and Inserted count the rows that it changes, if none has been edited since.
	Deleted, Updated, Inserted uint64

	advice  advice.Advice
	script  *patch.Script
	scratch *run.Scratch
}

// Patch writes the SQL that turns a dataset's rows in one snapshot into those in
// another. It runs none of it. Each statement expects every value of its row, and
// passes over a row that has been edited since.
func (s *Store) Patch(ctx context.Context, dataset string, opts PatchOptions) (*Patch, error) {
	name, err := resolve.Parse(dataset)
	if err := cmp.Or(err, opts.validate()); err != nil {
		return nil, err
	}
	planned := repair.Patch{
		Dataset: dataset, Table: opts.Table, Finding: opts.Finding, Scratch: s.opts.scratch(ctx, captureShare),
		Plan: patch.Plan{
			Dialect: string(opts.Dialect), Columns: opts.Columns, Generated: opts.Generated, Loose: opts.AllowInexact, Budget: s.opts.budget(),
		},
	}
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		from, to, err := Between{opts.Scope, opts.From, opts.To}.find(db, catalog.FitOf(db, name))
		if err != nil {
			return err
		}
		planned.DB = db
		planned.Explain = func(to store.Entry, pair *diff.Pair) (*findings.Set, error) { return s.explainer(ctx, db, to)(pair) }
		planned.Describe = func(set *findings.Set, f *explain.Finding) string { return newFinding(set, f).String() }
		return planned.Build(name, from, to)
	})
	if err != nil {
		return nil, errors.Join(err, planned.Scratch.Close())
	}
	p := &Patch{
		Availability: compare.Unavailable, Reason: planned.Reason, Dataset: planned.Dataset, Dialect: Dialect(planned.Plan.Dialect),
		From: describeManifest(planned.From), To: describeManifest(planned.To),
		advice: planned.Advice, script: planned.Script, scratch: planned.Scratch,
	}
	if p.script != nil {
		p.Availability = compare.Available
		p.Deleted = p.script.Rows.Deleted
		p.Updated = p.script.Rows.Updated
		p.Inserted = p.script.Rows.Inserted
	}
	return p, nil
}

func (o *PatchOptions) validate() error {
	switch {
	case o.From == "" || o.To == "":
		return errkind.Invalid("a patch needs the snapshot that it starts from, and the one that it leads to")
	case o.Finding < 0:
		return errkind.Invalid("findings are numbered from 1")
	case o.Dialect == "":
		return nil
	}
	return patch.CheckDialect(string(o.Dialect))
}

// Advice says why the patch is unavailable, or notes what it does not mend.
func (p *Patch) Advice() advice.Advice { return p.advice }

// Statements yields the script, a statement at a time and without semicolons, to be
// run in that order on one connection. It begins and commits its own transaction. Its
// only query, before the commit, gives rows_patched and rows_passed_over. An error
// is the last thing that it yields.
func (p *Patch) Statements() iter.Seq2[string, error] {
	if p.script != nil {
		return p.script.Statements()
	}
	return func(yield func(string, error) bool) {
		yield("", errkind.Invalid("the patch of %s is closed, or unavailable", p.Dataset))
	}
}

// Write writes the script as a file, under comments that say what it does.
func (p *Patch) Write(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	_, _ = buffered.WriteString(p.heading()) // a bufio.Writer keeps its first error
	for statement, err := range p.Statements() {
		if err == nil {
			_, err = buffered.WriteString(statement + ";\n")
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func (p *Patch) heading() string {
	lines := []string{
		fmt.Sprintf("pwhist patch of %s, from %s to %s", p.Dataset, p.From.ID(), p.To.ID()),
		fmt.Sprintf("Rows: %d to delete, %d to update, %d to insert.", p.Deleted, p.Updated, p.Inserted),
		"A row that has been edited since is passed over, and counted at the end.",
	}
	switch p.Dialect {
	case SQLite:
		lines = append(lines, "Run it with sqlite3 -bail, which stops at the first error.")
	case Postgres:
		lines = append(lines, "Run it with psql -q -v ON_ERROR_STOP=1, which prints only the counts or the first error.")
	case MySQL:
	}
	for _, note := range p.advice.Notes {
		lines = append(append(lines, "Note: "+note.Text), note.Details...)
	}
	var b strings.Builder
	for _, line := range lines {
		// Names come from data, and a line break would end the comment.
		quoted := strconv.Quote(line)
		b.WriteString("-- " + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + "\n")
	}
	return b.String()
}

// Close releases the statements. To ask for them afterwards is an error.
func (p *Patch) Close() error {
	p.script = nil
	return p.scratch.Close()
}
