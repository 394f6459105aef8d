package database

import (
	"context"
	"database/sql"
	"errors"
)

// A Querier is an *sql.DB or an *sql.Conn.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A Cursor is a query's result that outlives the context it was started with.
type Cursor struct {
	*sql.Rows
	// Cancel gives up the query, for most drivers by closing the connection.
	Cancel context.CancelFunc
}

// Start runs a query until its first row is ready.
func Start(ctx context.Context, query func(context.Context) (*sql.Rows, error)) (*Cursor, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	rows, err := query(lasting)
	if err != nil {
		cancel()
		return nil, Blame(ctx, err)
	}
	return &Cursor{Rows: rows, Cancel: cancel}, nil
}

// Close releases the result.
func (c *Cursor) Close() error {
	defer c.Cancel()
	return c.Rows.Close()
}

// Blame returns the context's error in place of err, if it has ended: drivers
// then report whatever broke first.
func Blame(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Strings returns the whole of a small result, with null as empty text.
func Strings(ctx context.Context, q Querier, query string, args ...any) (table [][]string, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = cell.String
		}
		table = append(table, row)
	}
	return table, rows.Err()
}
