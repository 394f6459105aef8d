package capture

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
)

// At returns a table's source as of a version or, if moment is not zero, of the last one committed by then.
func At(table source.Source, id string, moment time.Time) source.Source {
	return pinned{Source: table, id: id, moment: moment}
}

type pinned struct {
	source.Source
	id     string
	moment time.Time
}

func (p pinned) Discover(ctx context.Context) (*source.Inventory, error) {
	inventory, log, err := DiscoverLog(ctx, p.Source)
	if err != nil {
		return nil, err
	}
	id := p.id
	if !p.moment.IsZero() {
		id, err = versionAt(ctx, log, p.moment)
	}
	if err != nil {
		return nil, errors.Join(err, inventory.Close())
	}
	inventory.Datasets = []source.Dataset{log.At(id)}
	return inventory, nil
}

// DiscoverLog refuses a source that is not one table with versions. The inventory
// that it returns can always be closed.
func DiscoverLog(ctx context.Context, table source.Source) (*source.Inventory, source.Log, error) {
	found, err := table.Discover(ctx)
	if err != nil {
		return nil, nil, err
	}
	inventory := *found
	if inventory.Close == nil {
		inventory.Close = func() error { return nil }
	}
	if inventory.Container || len(inventory.Datasets) != 1 || inventory.Datasets[0].Log == nil {
		_ = inventory.Close() // nothing was read
		return nil, nil, source.Refuse("the source has no versions: only a Delta or Iceberg table that is read with --as-table has")
	}
	return &inventory, inventory.Datasets[0].Log, nil
}

func versionAt(ctx context.Context, log source.Log, moment time.Time) (string, error) {
	versions, err := log.Versions(ctx)
	if err != nil {
		return "", err
	}
	for _, v := range slices.Backward(versions) {
		if !v.Time.After(moment) {
			return v.ID, nil
		}
	}
	if len(versions) == 0 {
		return "", source.Refuse("the table has no version yet")
	}
	return "", source.Refuse("the table has no version as old as %s: the oldest in its log is %s, of %s",
		moment.UTC().Format(time.RFC3339), versions[0].ID, versions[0].Time.UTC().Format(time.RFC3339))
}

// sourceVersion is the version of the one table that was read, or "a=3,b=7" among several datasets.
func (r *Reading) sourceVersion() string {
	var named []string
	for _, t := range r.Tables {
		if t.Read.ID == "" {
			continue
		}
		if len(r.Tables)+len(r.Unreached) == 1 {
			return t.Read.ID
		}
		named = append(named, t.Label+"="+t.Read.ID)
	}
	return strings.Join(named, ",")
}

// CommitTime returns when the newest of the versions that were read was committed, or zero.
func (r *Reading) CommitTime() (newest time.Time) {
	for _, t := range r.Tables {
		if t.Read.Time.After(newest) {
			newest = t.Read.Time
		}
	}
	return newest
}

// tableVersions lists the versions of which every row is accounted for.
func (r *Reading) tableVersions() (versions []store.TableVersion) {
	for _, t := range r.Tables {
		if t.Read.ID != "" && t.Complete {
			versions = append(versions, store.TableVersion{
				Label: t.Label, Version: t.Read.ID, Committed: t.Read.Time.UnixMilli(), Stamp: t.Stamp, Trusted: t.Trusted,
			})
		}
	}
	return versions
}
