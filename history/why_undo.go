package history

import (
	"errors"
	"slices"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/repair"
	"github.com/pipewhy/pwhist/history/internal/resolve"
	"github.com/pipewhy/pwhist/history/internal/schema"
	"github.com/pipewhy/pwhist/history/internal/trace"
)

// planUndo returns nil if no patch could take back an origin's most telling finding.
// A patch passes over a row that was edited in any way since it starts, so it starts
// from the dataset's newest snapshot if the same finding shows there.
func (q *evidence) planUndo(o *Origin, series *trace.Series, first *trace.Step) (*PatchOptions, error) {
	if !o.undoable() {
		return nil, nil
	}
	atOnset := &PatchOptions{From: Ref(o.First.ID), To: Ref(o.Previous.ID), Finding: o.Telling[0]}
	fault := &o.Explanation.Findings[atOnset.Finding-1]
	newest := series.Read[len(series.Read)-1]
	if newest == first.To || fault.Kind != RowsChanged {
		return atOnset, nil
	}
	entries := q.Atlas.Histories[o.Scope]
	since, err := q.store.explainEntries(q.ctx, q.db, entries[first.From], entries[newest], resolve.Name{Text: o.Name}, ExplainOptions{})
	if errors.Is(err, ErrCorrupt) {
		return atOnset, nil // the answer does not rest on that snapshot
	}
	if err != nil {
		return nil, err
	}
	if since.Answered && !slices.ContainsFunc(slices.Concat(since.Findings, since.Remainders), fault.mayBeIn) {
		o.undoneIn = entries[newest].ID
		return nil, nil
	}
	i := slices.IndexFunc(since.Findings, fault.remainsAs)
	if i < 0 {
		return atOnset, nil
	}
	return &PatchOptions{From: Ref(entries[newest].ID), To: atOnset.To, Finding: i + 1}, nil
}

// mayBeIn reports whether a finding over more steps may hold some of f's changes.
func (f *Finding) mayBeIn(later Finding) bool {
	return later.Kind == RowsChanged && (f.Column == "" || later.Column == "" || later.touches(f.Column))
}

// remainsAs reports whether a finding over more steps is what is left of f. Only a
// transform tells the fault from the good changes of later steps.
func (f *Finding) remainsAs(later Finding) bool {
	sameColumns := later.Column == f.Column && slices.Equal(later.Also, f.Also)
	sameTransform := f.Transform != nil && later.Transform != nil && later.Transform.String() == f.Transform.String()
	return later.Kind == f.Kind && sameColumns && sameTransform && later.Rows <= f.Rows
}

// undoable reports whether a patch could take back the most telling finding.
func (o *Origin) undoable() bool {
	if len(o.Telling) == 0 || !o.Explanation.KeptValues || o.SchemaChange != nil || o.Mended != nil {
		return false
	}
	f := &o.Explanation.Findings[o.Telling[0]-1]
	d := o.explained.comparison.Datasets[0].After
	wholeRows := f.Kind != RowsChanged
	inexact := slices.ContainsFunc(d.Fields, func(field record.Field) bool {
		altered := len(schema.AppliedTo(field).Alterations()) > 0
		return altered && (wholeRows || f.touches(field.Label) || slices.Contains(d.Key, field.Label))
	})
	// New rows that are wrong have no right values to go back to.
	return f.Novelty == nil && !f.Routine && !inexact && (!wholeRows || len(d.Excluded) == 0)
}

// adviseUndo proposes what suits the kind of source: SQL for a database, the old rows
// for a lake table, and either for a file, which may be the export of a table.
func (o *Origin) adviseUndo(a advise.Adviser) {
	facts := o.explained.comparison.facts
	d := &facts.Datasets[0]
	database := ""
	if d.AfterSchema != nil {
		database = d.AfterSchema.Database
	}
	inLake := facts.After.TableVersion(o.Name) != nil
	switch {
	case o.undoneIn != "":
		explain := advice.Command{"pwhist", "explain", o.Name, o.Previous.ID, o.undoneIn}
		a.Run(advice.HintExplain, "those changes no longer show in "+o.undoneIn+"; for what still differs", explain, true)
	case !inLake:
		o.advisePatch(a, database)
	}
	if database == "" && repair.Exact(d.Before, d.BeforeSchema) {
		output := "restored.csv"
		if inLake {
			output = "restored.parquet"
		}
		restore := advice.Command{"pwhist", "restore", o.Name, o.Previous.ID, "--output", output}
		a.Run(advice.HintRestore, "for its rows as they were", restore, true)
	}
}

func (o *Origin) advisePatch(a advise.Adviser, database string) {
	patch := advice.Command{"pwhist", "patch", o.Name, string(o.Undo.From), o.Previous.ID, "--finding", strconv.Itoa(o.Undo.Finding)}
	if database != "" {
		a.Run(advice.HintPatch, "to undo it", append(patch, "--sql", database), true)
		return
	}
	open := advise.Flags("sql")
	text := "to undo it in a database: " + patch.String() + " --sql DIALECT"
	if repair.NamesFile(o.Name) {
		open = advise.Flags("sql", "table")
		text += " --table NAME"
	}
	a.Hint(advice.Hint{Kind: advice.HintPatch, Text: text, Step: advice.RunCommand, Command: patch, Flags: open, Further: true})
}
