package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

func (tx *transaction) openTable(ctx context.Context, t table, opts source.ReadOptions) (source.Reader, error) {
	if err := tx.resume(ctx); err != nil {
		return nil, err
	}
	header, err := tx.describe(ctx, t.Table)
	if errorNumber(err) == errRedefined {
		return nil, errAltered
	}
	if err != nil {
		return nil, err
	}
	if identity, err := tx.identify(ctx, t.Table); err != nil || identity != t.identity {
		return nil, cmp.Or(err, errAltered)
	}
	header.Notes = t.notes
	var names []string
	for _, column := range header.Columns {
		names = append(names, column.Name)
	}
	query := "SELECT " + database.MySQL.Quote(names...) + " FROM " + database.MySQL.Quote(t.Name) + tx.plan.Filter()
	if opts.Ordered && len(header.Key) > 0 {
		query, header.Ordered = query+" ORDER BY "+database.MySQL.Quote(header.Key...), true
	}
	return tx.read(ctx, query, database.Result{Origin: t.Name, Header: header}, opts)
}

func (tx *transaction) openQuery(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
	if err := tx.resume(ctx); err != nil {
		return nil, err
	}
	// Only a pure SELECT, without INTO, can be a derived table. It is not run as
	// one, because MariaDB would drop its ORDER BY.
	trial, err := tx.conn.PrepareContext(ctx, "SELECT 1 FROM "+database.Enclose(tx.plan.Query)+" AS query")
	if err == nil {
		err = trial.Close()
	}
	if err != nil {
		return nil, database.Blame(ctx, tx.explainPlanning(err))
	}
	header := source.Header{Ordered: opts.Ordered && tx.plan.Sorted}
	return tx.read(ctx, tx.plan.Query, database.Result{Origin: "query", Header: header}, opts)
}

// read prepares the query, so that rows come in the binary protocol: as text, a
// FLOAT has only six digits. The statement lasts as long as the reader.
func (tx *transaction) read(ctx context.Context, query string, result database.Result, opts source.ReadOptions) (source.Reader, error) {
	statement, err := tx.conn.PrepareContext(ctx, query)
	if err != nil {
		return nil, database.Blame(ctx, tx.explainPlanning(err))
	}
	result.Explain, result.Abandon = tx.explainReading, tx.interrupt
	result.Cursor, err = database.Start(ctx, func(ctx context.Context) (*sql.Rows, error) { return statement.QueryContext(ctx) })
	if err != nil {
		if ctx.Err() != nil {
			tx.interrupt()
		}
		_ = statement.Close() // the first error is the cause
		return nil, tx.explainReading(err)
	}
	types, err := result.Cursor.ColumnTypes()
	if err != nil {
		return nil, errors.Join(err, result.Cursor.Close(), statement.Close())
	}
	header := &result.Header
	for i, t := range types {
		if i == len(header.Columns) { // a query, which the catalogue does not describe
			header.Columns = append(header.Columns, record.Column{Name: t.Name(), Native: nativeName(t)})
		}
		column := &header.Columns[i]
		column.Tag = tagOf(t.DatabaseTypeName(), column.Native)
		result.Convert = append(result.Convert, converter(column.Tag))
	}
	return &reader{Reader: result.Reader(opts), statement: statement}, nil
}

type reader struct {
	source.Reader
	statement *sql.Stmt
}

func (r *reader) Close() error {
	err := r.Reader.Close()
	_ = r.statement.Close() // fails only with the connection, which the next table reports
	return err
}
