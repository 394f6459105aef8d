package catalog

import (
	"cmp"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/store"
)

// Planned returns the snapshots of the scope that a plan will be published in.
func Planned(db *store.Store, p capture.Plan) ([]store.Entry, error) {
	if _, err := p.SettleScope(db); err != nil {
		return nil, err
	}
	return Scope{p.Namespace, p.Scope}.Entries(db)
}

// Schemas returns the last schema of each dataset in a plan's scope, as far back as
// its last complete snapshot, or as far as the store can be read.
func Schemas(db *store.Store, p *capture.Plan) (map[string]*store.Schema, error) {
	schemas := map[string]*store.Schema{}
	entries, err := Scope{p.Namespace, p.Scope}.Entries(db)
	for _, e := range slices.Backward(entries) {
		snap, err := db.Load(e)
		if err != nil {
			return schemas, err
		}
		for _, d := range snap.Datasets {
			if schemas[d.Label] == nil && d.Schema != nil {
				schemas[d.Label] = d.Schema
			}
		}
		if e.Complete {
			break
		}
	}
	return schemas, err
}

// Bases returns, for each of some tables, the version that was stored last. That is
// the one whose records the store would merge with.
func Bases(db *store.Store, p *capture.Plan, tables []string) (map[string]*capture.Base, error) {
	entries, err := Planned(db, *p)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b store.Entry) int { return cmp.Compare(b.Sequence, a.Sequence) })
	bases := map[string]*capture.Base{}
	wanted := slices.Clone(tables)
	for i := 0; i < len(entries) && len(wanted) > 0; i++ {
		m, err := db.Manifest(entries[i])
		if err != nil {
			return bases, err
		}
		for _, t := range m.Tables {
			at := slices.Index(wanted, t.Label)
			if at < 0 {
				continue
			}
			wanted = slices.Delete(wanted, at, at+1)
			if base := loadBase(db, m, t); base != nil {
				bases[t.Label] = base
			}
		}
	}
	return bases, nil
}

func loadBase(db *store.Store, m *store.Manifest, t store.TableVersion) *capture.Base {
	snap, err := db.Snapshot(m, nil)
	if err != nil {
		return nil
	}
	for _, d := range snap.Datasets {
		if d.Label == t.Label && d.Complete && d.Schema != nil {
			return &capture.Base{Dataset: d, TableVersion: t}
		}
	}
	return nil
}
