package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/advise"
	"github.com/pipewhy/pwhist/history/internal/baseline"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/diff"
	"github.com/pipewhy/pwhist/store"
)

// A Snapshot describes what one capture or import stored.
type Snapshot struct {
	Context compare.Context
	// Time is the snapshot's place in history, and Committed when it was stored.
	Time, Committed  time.Time
	Pinned, Imported bool
	// Thinned is the resolution that [Store.Forget] lowered it to, or zero.
	Thinned      compare.Level
	DatasetCount int
	Rows         uint64
	// Notes says what was left out on purpose, other than within a dataset.
	Notes []string
	// Judgement is what a gate made of it, if one has judged it.
	Judgement *Judgement
	// Acceptances are oldest first. Accepted is true if they cover all that did not pass.
	Acceptances []Acceptance
	Accepted    bool
	// Evolves is true if its scope's sources may come and go.
	Evolves bool
	// Tables has the versions of the Delta and Iceberg tables that it holds in full.
	Tables []TableVersion
	// Datasets is filled in by [Store.Show] and [Store.Capture].
	Datasets []Dataset
}

// ID returns the snapshot's ID.
func (s *Snapshot) ID() string { return s.Context.SnapshotID }

// Complete reports whether everything was read and nothing failed.
func (s *Snapshot) Complete() bool {
	return s.Context.DiscoveryComplete && len(s.Context.Failures) == 0
}

// A Dataset describes one table of a snapshot.
type Dataset struct {
	ArtifactID uint64
	Label      string
	// SchemaID is zero, and Fields empty, if the dataset's columns are not known.
	// Fields are in the order of their IDs.
	SchemaID fingerprint.ID
	Fields   []record.Field
	// Key has the key's columns, or is {"*"}.
	Key, Excluded []string
	// Spelling has the options of the source that are part of the schema, such as "null=NA".
	Spelling []string
	// State has the words of the fingerprint state, or none if nothing was read.
	State []uint64

	Retained   compare.Level
	KeptValues bool
	// Complete is true if every row was read.
	Complete bool
	// Records counts distinct keys. RepeatedKeys of them, such as RepeatedExample,
	// have more than one row: RepeatedRows in all.
	Rows, Records              uint64
	RepeatedKeys, RepeatedRows uint64
	RepeatedExample            string

	Failures, Notes []string
	// Skipped repeats the notes that tell of rows that were left out on request,
	// and so count as absent.
	Skipped []string
	// SkippedRows counts those of them that did not fit the header, and so were
	// not declared to be no data. It is zero in a snapshot of the first release.
	SkippedRows uint64
	// Absent has the labels of the selected columns that no row has. Nothing in
	// them was compared.
	Absent []string
	// HeaderLooksLikeData says that the names of the columns may be the first row
	// of a file that has no header.
	HeaderLooksLikeData bool
}

// OwnFailures returns the failures that belong to none of the snapshot's Datasets.
func (s *Snapshot) OwnFailures() []string { return advise.Unclaimed(s.Context.Failures, s.summaries()) }

func (s *Snapshot) summaries() (all []*diff.Summary) {
	for i := range s.Datasets {
		all = append(all, (*diff.Summary)(&s.Datasets[i]))
	}
	return all
}

// OwnFailures returns Failures without the dataset's name before each.
func (d *Dataset) OwnFailures() []string { return advise.OwnFailures((*diff.Summary)(d)) }

// Repeats says in words which keys have several rows, or nothing if none has.
func (d *Dataset) Repeats() string { return advise.Repeats((*diff.Summary)(d)) }

func describeManifest(m *store.Manifest) Snapshot {
	return Snapshot{
		Context: m.Context, Time: time.Unix(0, m.Time).UTC(), Committed: time.Unix(0, m.CommittedAt).UTC(),
		Pinned: m.Pinned, Thinned: m.Thinned, Imported: m.Import != nil, DatasetCount: m.DatasetCount, Rows: m.Rows, Notes: m.Notes,
		Judgement: newJudgement(m.Judgement, m, nil), Acceptances: describeAcceptances(m), Accepted: baseline.AcceptedWhole(m),
		Evolves: m.Selection != nil && m.Selection.Evolves, Tables: describeTables(m),
	}
}

func describe(snap *store.Snapshot) Snapshot { return describeLoaded(snap, nil) }

// describeLoaded takes the datasets from doc, if the snapshot was imported.
func describeLoaded(snap *store.Snapshot, doc *compare.Document) Snapshot {
	s := describeManifest(&snap.Manifest)
	if doc != nil {
		s.Datasets = importedDatasets(doc)
	}
	for _, d := range snap.Datasets {
		s.Datasets = append(s.Datasets, Dataset(*diff.Summarize(d, snap.Context.Mode)))
	}
	var labels []string
	for _, d := range s.Datasets {
		labels = append(labels, d.Label)
	}
	s.Judgement = newJudgement(snap.Judgement, &snap.Manifest, labels)
	return s
}

func importedDatasets(doc *compare.Document) (all []Dataset) {
	for _, d := range diff.IndexDocument(doc).Summaries() {
		all = append(all, Dataset(*d))
	}
	return all
}

// Log lists the snapshots of the scopes that fit, newest first and without their
// datasets. If some are damaged, it returns the others along with the error.
func (s *Store) Log(ctx context.Context, in Scope) (snapshots []Snapshot, err error) {
	var damage error
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		all, err := db.Entries()
		if err != nil {
			return err
		}
		entries := catalog.Scope(in).Filter(all)
		if len(entries) == 0 && in != (Scope{}) {
			return catalog.Scope(in).Missing(all)
		}
		for _, e := range slices.Backward(entries) {
			m, err := db.Manifest(e)
			switch {
			case errors.Is(err, ErrCorrupt):
				damage = errors.Join(damage, err)
			case err != nil:
				return err
			default:
				snapshots = append(snapshots, describeManifest(m))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return snapshots, damage
}

// Show describes one snapshot with its datasets.
func (s *Store) Show(ctx context.Context, in Scope, ref Ref) (shown *Snapshot, err error) {
	err = s.locked(ctx, store.Read, func(db *store.Store) error {
		snap, doc, err := load(db, in, ref)
		if err != nil {
			return err
		}
		shown = new(describeLoaded(snap, doc))
		return nil
	})
	return shown, err
}

// load returns a snapshot, and its document if it was imported.
func load(db *store.Store, in Scope, ref Ref) (*store.Snapshot, *compare.Document, error) {
	entries, err := catalog.Find(db, catalog.Scope(in), nil, ref)
	if err != nil {
		return nil, nil, err
	}
	snap, err := db.Load(entries[0])
	if err != nil || snap.Import == nil {
		return snap, nil, err
	}
	doc, err := db.Document(&snap.Manifest)
	return snap, doc, err
}
