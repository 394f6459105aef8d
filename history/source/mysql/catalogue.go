package mysql

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

const listTables = `
	SELECT t.table_name, t.table_type, t.engine, e.transactions
	FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
	WHERE t.table_schema = DATABASE() ORDER BY CAST(t.table_name AS BINARY)`

// A table is an entry as it was listed.
type table struct {
	*database.Table
	identity string
	notes    []string
}

var errAltered = errors.New("the table was truncated, rewritten, replaced or repartitioned after the capture began: capture again")

// identify returns text that changes when a table is swapped for another or
// loses a partition. InnoDB itself objects only to a table that is newer than
// the snapshot.
func (tx *transaction) identify(ctx context.Context, t *database.Table) (string, error) {
	if t.Optional != "" {
		return "", nil
	}
	rows, err := database.Strings(ctx, tx.conn, `SELECT partition_name, create_time FROM information_schema.partitions
		WHERE table_schema = ? AND table_name = ? ORDER BY 1, 2`, t.Schema, t.Name)
	return fmt.Sprintf("%q", rows), err
}

// seesEveryTable asks for a table that cannot exist. The server admits that
// only to a user who may read the whole database. So it weighs roles, wildcards
// and partial revokes itself.
func (tx *transaction) seesEveryTable(ctx context.Context) (bool, error) {
	_, err := tx.conn.ExecContext(ctx, "SELECT 1 FROM pwhist_"+rand.Text())
	if errorNumber(err) == 0 {
		return false, err
	}
	return errorNumber(err) == errNoTable, nil
}

func (tx *transaction) list(ctx context.Context, inventory *source.Inventory) error {
	before, errBefore := tx.seesEveryTable(ctx)
	rows, errList := database.Strings(ctx, tx.conn, listTables)
	after, errAfter := tx.seesEveryTable(ctx)
	if err := errors.Join(errBefore, errList, errAfter); err != nil {
		return fmt.Errorf("list tables: %w", err)
	}
	var tables []*database.Table
	notes := map[string][]string{}
	for _, row := range rows {
		t := &database.Table{Schema: tx.schema, Name: row[0]}
		if kind := row[1]; kind != "BASE TABLE" && kind != "SYSTEM VERSIONED" {
			t.Optional = strings.ToLower(kind)
		}
		if row[3] == "NO" {
			notes[t.Name] = []string{"its engine, " + row[2] + ", has no transactions, so it is read outside the snapshot"}
		}
		tables = append(tables, t)
	}

	var hidden error
	if complete := before && after || tx.plan.NamesOnly(tables); !complete {
		hidden = fmt.Errorf("the server hides tables on which this user has no privilege: GRANT SELECT ON %s.* settles it",
			database.MySQL.Quote(tx.schema))
	}
	chosen, left, err := tx.plan.Choose(tables)
	if err != nil && hidden != nil {
		// The named table may well exist, so it is unreadable rather than absent.
		fail := func(context.Context, source.ReadOptions) (source.Reader, error) {
			return nil, fmt.Errorf("no table %q is visible, but %w", tx.plan.Table, hidden)
		}
		inventory.Datasets = []source.Dataset{{Name: tx.plan.Table, Open: fail}}
		return nil
	}
	if hidden != nil {
		inventory.Failures = []error{hidden}
	}
	if inventory.Notes = left; err != nil {
		return err
	}
	for _, t := range chosen {
		listed := table{Table: t, notes: notes[t.Name]}
		if listed.identity, err = tx.identify(ctx, t); err != nil {
			return fmt.Errorf("list tables: %w", err)
		}
		open := func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
			r, err := tx.openTable(ctx, listed, opts)
			return r, database.Blame(ctx, err)
		}
		inventory.Datasets = append(inventory.Datasets, source.Dataset{Name: t.Name, Open: open})
	}
	return nil
}

// describe returns a table's columns, the invisible ones too, and its key.
func (tx *transaction) describe(ctx context.Context, t *database.Table) (source.Header, error) {
	var header source.Header
	name := database.MySQL.Quote(t.Name)
	// This locks the definition. The catalogue leaves out columns that the user
	// may not read, whereas the star fails.
	if _, err := tx.conn.ExecContext(ctx, "SELECT * FROM "+name+" LIMIT 0"); err != nil {
		return header, err
	}
	var definition string
	if t.Optional == "" {
		rows, err := database.Strings(ctx, tx.conn, "SHOW CREATE TABLE "+name)
		if err != nil {
			return header, fmt.Errorf("grants on columns may hide others, so GRANT SELECT ON %s is needed: %w", name, err)
		}
		definition = rows[0][1]
	}
	columns, err := database.Strings(ctx, tx.conn, "SHOW COLUMNS FROM "+name)
	if err != nil {
		return header, err
	}
	for _, row := range columns {
		column := record.Column{Name: row[0], Native: row[1]}
		// MariaDB's JSON is text with this check.
		if column.Native == "longtext" && strings.Contains(definition, " CHECK (json_valid("+database.MySQL.Quote(column.Name)+"))") {
			column.Native = "json"
		}
		header.Columns = append(header.Columns, column)
	}
	parts, err := database.Strings(ctx, tx.conn, "SHOW INDEX FROM "+name+" WHERE Key_name = 'PRIMARY'")
	for _, row := range parts {
		// MariaDB extends a versioned table's key by a column that it does not list.
		if part := row[4]; slices.ContainsFunc(header.Columns, func(c record.Column) bool { return c.Name == part }) {
			header.Key = append(header.Key, part)
		}
	}
	return header, err
}
