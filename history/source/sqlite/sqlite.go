// Package sqlite reads the tables of an SQLite database in one transaction,
// without ever creating or changing it. Start with [New].
package sqlite

import (
	"context"
	"errors"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// Options says what to read. The zero value reads every table.
//
//   - Include and Exclude are glob patterns on a table's name.
//   - Table or Query makes the source one dataset.
//   - Where is an SQL condition on the rows of every table.
//   - Snapshot must be empty.
type Options = database.Options

// New returns the database at a path, sqlite:PATH or sqlite:///ABSOLUTE/PATH.
// The path is taken as it is written: it has no escapes and no parameters.
func New(url string, o Options) source.Source { return &file{path: pathOf(url), options: o} }

type file struct {
	path    string
	options Options
}

func (f *file) Selection() []string { return f.options.Selection() }

func (f *file) Discover(ctx context.Context) (*source.Inventory, error) {
	plan, err := database.NewPlan(f.options, database.SQLite)
	if err != nil {
		return nil, err
	}
	tx, err := begin(ctx, f.path, plan)
	if err != nil {
		return nil, database.Blame(ctx, err)
	}
	inventory := &source.Inventory{Container: plan.Container(), Close: tx.close}
	if inventory.Datasets, inventory.Notes, err = tx.datasets(ctx); err != nil {
		return nil, errors.Join(database.Blame(ctx, err), tx.close())
	}
	return inventory, nil
}
