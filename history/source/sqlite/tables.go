package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

const (
	listTables = `SELECT name, type, strict FROM pragma_table_list
		WHERE schema = 'main' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`
	// Hidden is 1 for a virtual table's arguments, and 2 or 3 for a generated column.
	listColumns = `SELECT name, type, hidden FROM pragma_table_xinfo(?) WHERE hidden <> 1 ORDER BY cid`
	listKey     = `SELECT name FROM pragma_table_xinfo(?) WHERE pk > 0 ORDER BY pk`
)

// A statement is a SELECT and the header of its result.
type statement struct {
	text   string
	header source.Header
}

func (tx *transaction) datasets(ctx context.Context) ([]source.Dataset, []string, error) {
	if tx.plan.Query != "" {
		return []source.Dataset{tx.dataset("query", tx.selectQuery)}, nil, nil
	}
	rows, err := database.Strings(ctx, tx.conn, listTables)
	if err != nil {
		return nil, nil, fmt.Errorf("list tables: %w", err)
	}
	optional := map[string]string{"view": "view", "virtual": "virtual table", "shadow": "shadow table"}
	tables, strict := make([]*database.Table, len(rows)), map[string]bool{}
	for i, row := range rows {
		tables[i], strict[row[0]] = &database.Table{Schema: "main", Name: row[0], Optional: optional[row[1]]}, row[2] == "1"
	}
	tables, notes, err := tx.plan.Choose(tables)
	if err != nil {
		return nil, nil, err
	}
	var datasets []source.Dataset
	for _, t := range tables {
		dataset := tx.dataset(t.Name, func(ctx context.Context, ordered bool) (statement, error) {
			return tx.selectTable(ctx, t.Name, strict[t.Name], ordered)
		})
		dataset.Table = t.Name
		datasets = append(datasets, dataset)
	}
	return datasets, notes, nil
}

func (tx *transaction) dataset(name string, build func(ctx context.Context, ordered bool) (statement, error)) source.Dataset {
	return source.Dataset{Name: name, Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		if err := tx.resume(ctx); err != nil {
			return nil, database.Blame(ctx, err)
		}
		s, err := build(ctx, opts.Ordered)
		if err == nil {
			_, err = tx.compile(s.text)
		}
		if err != nil {
			return nil, database.Blame(ctx, err)
		}
		cursor, err := database.Start(ctx, func(ctx context.Context) (*sql.Rows, error) { return tx.conn.QueryContext(ctx, s.text) })
		if err != nil {
			return nil, explainReading(err)
		}
		s.header.Database = "sqlite"
		result := database.Result{
			Cursor:    cursor,
			Origin:    name,
			Header:    s.header,
			Convert:   slices.Repeat([]database.Converter{tx.appendValue}, len(s.header.Columns)),
			Interrupt: tx.interrupt,
			Explain:   explainReading,
		}
		return result.Reader(opts), nil
	}}
}

func (tx *transaction) selectTable(ctx context.Context, name string, strict, ordered bool) (s statement, err error) {
	columns, err := database.Strings(ctx, tx.conn, listColumns, name)
	if err != nil {
		return s, err
	}
	key, err := database.Strings(ctx, tx.conn, listKey, name)
	if err != nil {
		return s, err
	}
	var list []string
	for _, row := range columns {
		column := record.Column{Name: row[0], Tag: record.Dynamic, Native: strings.ToLower(row[1])}
		if strict && row[2] == "0" {
			column.Tag = strictTag(column.Native)
		}
		s.header.Columns = append(s.header.Columns, column)
		if row[2] != "0" {
			s.header.Generated = append(s.header.Generated, column.Name)
		}
		list = append(list, tx.selectCell(database.SQLite.Quote(column.Name)))
	}
	s.header.Key = slices.Concat(key...)
	s.text = "SELECT " + strings.Join(list, ", ") + " FROM " + database.SQLite.Quote(name) + tx.plan.Filter()
	s.header.Ordered = ordered && len(key) > 0
	if s.header.Ordered {
		s.text += " ORDER BY " + database.SQLite.Quote(s.header.Key...)
	}
	return s, nil
}

// selectQuery makes the query a common table expression, which only a SELECT can be.
func (tx *transaction) selectQuery(_ context.Context, ordered bool) (s statement, err error) {
	query := database.Enclose(tx.plan.Query)
	// Some pragmas take effect when they are compiled, so the bare query comes second.
	if _, err := tx.compile("SELECT * FROM " + query); err != nil {
		return s, err
	}
	columns, err := tx.compile(tx.plan.Query)
	if err != nil {
		return s, err
	}
	var aliases, list []string
	for i, c := range columns {
		alias := fmt.Sprint("c", i)
		aliases = append(aliases, alias)
		list = append(list, tx.selectCell(alias))
		s.header.Columns = append(s.header.Columns, record.Column{Name: c.Name, Tag: record.Dynamic, Native: strings.ToLower(c.DeclType)})
	}
	s.header.Ordered = ordered && tx.plan.Sorted
	s.text = fmt.Sprintf("WITH pwhist_query(%s) AS %s SELECT %s FROM pwhist_query",
		strings.Join(aliases, ", "), query, strings.Join(list, ", "))
	return s, nil
}

func strictTag(declared string) record.Tag {
	switch declared {
	case "int", "integer":
		return record.Integer
	case "real":
		return record.Float
	case "text":
		return record.Text
	case "blob":
		return record.Bytes
	}
	return record.Dynamic
}
