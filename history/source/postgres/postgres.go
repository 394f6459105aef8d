// Package postgres reads the tables of a PostgreSQL database, version 12 or
// later, in one read-only transaction.
//
// Start with [New]. To share the reading between machines, give each of them
// the ID that [ExportSnapshot] returns.
package postgres

import (
	"context"
	"errors"
	"sync"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// Options says what to read. The zero value reads every table.
//
//   - Include and Exclude are glob patterns on "schema.table" or the bare name.
//   - Table or Query makes the source one dataset.
//   - Where is an SQL condition on the rows of every table.
//   - Snapshot is an ID from [ExportSnapshot]. Tables can then be read in shares.
type Options = database.Options

// New returns the database at a postgres:// URL. As with psql, the PG variables
// of the environment and the password file supply what the URL leaves out.
func New(url string, o Options) source.Source { return &server{url: url, options: o} }

type server struct {
	url     string
	options Options
}

func (s *server) Selection() []string { return s.options.Selection() }

func (s *server) Discover(ctx context.Context) (*source.Inventory, error) {
	plan, err := database.NewPlan(s.options, database.Postgres)
	if err != nil {
		return nil, err
	}
	tx, err := begin(ctx, s.url, plan)
	if err != nil {
		return nil, err
	}
	inventory := &source.Inventory{Container: plan.Container(), Close: tx.close}
	if inventory.Datasets, inventory.Notes, err = tx.datasets(ctx); err != nil {
		return nil, errors.Join(err, tx.close())
	}
	return inventory, nil
}

// ExportSnapshot fixes a moment in the database, which any number of sources can
// then read through Options.Snapshot. It holds a transaction open, which keeps
// VACUUM from removing old rows, until release is called. The context covers
// only the call itself.
func ExportSnapshot(ctx context.Context, url string) (id string, release func() error, err error) {
	tx, err := begin(ctx, url, database.Plan{})
	if err != nil {
		return "", nil, err
	}
	rows, err := tx.query(ctx, "SELECT pg_export_snapshot()")
	if err != nil {
		return "", nil, errors.Join(err, tx.close())
	}
	return rows[0][0], sync.OnceValue(tx.close), nil
}
