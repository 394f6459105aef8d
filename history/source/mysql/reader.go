package mysql

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

type opener func(context.Context, source.ReadOptions) (source.Reader, error)

// dataset stops the server's work if the context ends while open waits for it.
func (tx *transaction) dataset(name string, open opener) source.Dataset {
	return source.Dataset{Name: name, Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		if ctx.Err() != nil {
			return open(ctx, opts) // which does not reach the server
		}
		r, err := open(ctx, opts)
		if err != nil && ctx.Err() != nil {
			tx.killQuery(database.Farewell)
		}
		return r, database.Blame(ctx, err)
	}}
}

func (tx *transaction) openTable(ctx context.Context, t *table, opts source.ReadOptions) (source.Reader, error) {
	if t.failure != nil {
		return nil, t.failure
	}
	if err := tx.resume(ctx); err != nil {
		return nil, err
	}
	header, legacy, err := tx.describe(ctx, t)
	if err != nil {
		return nil, err
	}
	if t.engine != "" && !t.transactional {
		header.Notes = []string{"its engine, " + t.engine + ", has no transactions, so it is read outside the snapshot"}
	}
	var list []string
	for _, column := range header.Columns {
		list = append(list, database.MySQL.Quote(column.Name))
	}
	result := database.Result{Origin: t.Name, Header: header}
	if len(legacy) > 0 {
		list = append(list, legacy.firstLossy())
		result.Check = legacy.check
	}
	computed := t.Optional != "" || strings.Contains(strings.ToLower(tx.plan.Where), "select")
	result.Confirm = func(ctx context.Context) error { return tx.confirm(ctx, computed) }
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + t.from + tx.plan.Filter()
	if opts.Ordered && len(header.Key) > 0 {
		query += " ORDER BY " + database.MySQL.Quote(header.Key...)
		result.Header.Ordered = true
	}
	return tx.read(ctx, query, result, opts)
}

func (tx *transaction) openQuery(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
	if err := tx.resume(ctx); err != nil {
		return nil, err
	}
	// Only a pure SELECT, without INTO, can be a derived table. It is not run as
	// one, because MariaDB would drop its ORDER BY.
	from := " FROM " + database.Enclose(tx.plan.Query) + " AS query"
	trial, err := tx.conn.PrepareContext(ctx, "SELECT 1"+from)
	if err == nil {
		err = trial.Close()
	}
	if err != nil {
		return nil, tx.explainPlanning(err)
	}
	if err := tx.checkQueryConverts(ctx, from); err != nil {
		return nil, tx.explainReading(err)
	}
	result := database.Result{
		Origin:  "query",
		Header:  source.Header{Ordered: opts.Ordered && tx.plan.Sorted},
		Confirm: func(ctx context.Context) error { return tx.confirm(ctx, true) },
	}
	return tx.read(ctx, tx.plan.Query, result, opts)
}

// read prepares the query, so that rows come in the binary protocol: as text, a
// FLOAT has only six digits. The statement lasts as long as the reader.
func (tx *transaction) read(ctx context.Context, query string, result database.Result, opts source.ReadOptions) (source.Reader, error) {
	statement, err := tx.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, tx.explainPlanning(err)
	}
	result.Cursor, err = database.Start(ctx, func(ctx context.Context) (*sql.Rows, error) { return statement.QueryContext(ctx) })
	if err != nil {
		_ = statement.Close() // the first error is the cause
		return nil, tx.explainReading(err)
	}
	r := &reader{tx: tx, statement: statement, patience: database.Patience}
	result.Explain = tx.explainReading
	result.Interrupt = r.interrupt
	result.Abandon = func() { tx.killQuery(r.patience) }
	types, err := result.Cursor.ColumnTypes()
	if err != nil {
		tx.hangUp()
		return nil, errors.Join(err, result.Cursor.Close(), statement.Close())
	}
	if result.Check != nil {
		types = types[:len(types)-1]
	}
	header := &result.Header
	header.Database = "mysql"
	for i, t := range types {
		if i == len(header.Columns) { // a query, which the catalogue does not describe
			header.Columns = append(header.Columns, record.Column{Name: t.Name(), Native: nativeName(t)})
		}
		column := &header.Columns[i]
		column.Tag = tagOf(t.DatabaseTypeName(), column.Native)
		result.Convert = append(result.Convert, converter(column.Tag))
	}
	r.Reader = result.Reader(opts)
	return r, nil
}

type reader struct {
	source.Reader
	tx        *transaction
	statement *sql.Stmt
	// patience is how long Close waits for the server.
	patience time.Duration
}

func (r *reader) interrupt() {
	r.patience = database.Farewell
	r.tx.hangUp()
}

// Close hangs up on a server that does not end the result, for which the driver
// would wait for ever.
func (r *reader) Close() error {
	defer time.AfterFunc(r.patience, r.tx.hangUp).Stop()
	err := r.Reader.Close()
	_ = r.statement.Close() // fails only with the connection, which the next table reports
	return err
}
