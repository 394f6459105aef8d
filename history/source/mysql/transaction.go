package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// settings fixes how values are sent and how SQL is read. A server's own
// sql_select_limit would cut every table short, and its net_write_timeout would
// drop a capture that pauses to sort.
const settings = `SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615,
	sql_auto_is_null = 0, sql_quote_show_create = 1, lc_time_names = 'en_US', div_precision_increment = 4,
	group_concat_max_len = 1073741824, net_write_timeout = 3600`

// The server's error numbers.
const (
	errNoDatabase   = 1049
	errTableDenied  = 1142
	errColumnDenied = 1143
	errNoTable      = 1146
	errNoSavepoint  = 1305
	errRedefined    = 1412
	errReadOnly     = 1792
)

// A transaction is the one view of the database that all datasets share.
type transaction struct {
	db     *sql.DB
	conn   *sql.Conn
	id     string // of conn, on the server
	schema string
	plan   database.Plan
}

func begin(ctx context.Context, config *driver.Config, plan database.Plan) (*transaction, error) {
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	tx := &transaction{db: sql.OpenDB(connector), schema: config.DBName, plan: plan}
	if tx.conn, err = tx.db.Conn(ctx); err != nil {
		err = errors.Join(fmt.Errorf("connect to MySQL: %w", err), tx.db.Close())
		if errorNumber(err) == errNoDatabase {
			err = &source.RefusedError{Err: err}
		}
		return nil, err
	}
	if err := tx.start(ctx); err != nil {
		return nil, errors.Join(err, tx.close())
	}
	return tx, nil
}

func (tx *transaction) start(ctx context.Context) error {
	for _, statement := range []string{
		settings,
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
		"START TRANSACTION WITH CONSISTENT SNAPSHOT",
		"SAVEPOINT capture",
	} {
		if _, err := tx.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&tx.id)
}

// resume frees the last table's lock, and fails if an error has ended the
// transaction, since what followed would be read at another moment.
func (tx *transaction) resume(ctx context.Context) error {
	_, err := tx.conn.ExecContext(ctx, "ROLLBACK TO SAVEPOINT capture")
	if errorNumber(err) == errNoSavepoint {
		return errors.New("an earlier error ended the transaction: capture again")
	}
	return database.Blame(ctx, err)
}

// interrupt stops the running query from a second connection. Otherwise the
// driver would wait for all its rows.
func (tx *transaction) interrupt() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = tx.db.ExecContext(ctx, "KILL QUERY "+tx.id) // failing costs only time
}

// close ends the session, and with it the transaction, which has written nothing.
func (tx *transaction) close() error {
	_ = tx.conn.Close() // a broken connection was reported by whatever needed it
	return tx.db.Close()
}

func errorNumber(err error) uint16 {
	if failure, ok := errors.AsType[*driver.MySQLError](err); ok {
		return failure.Number
	}
	return 0
}

// explainPlanning rewords an error from preparing a statement.
func (tx *transaction) explainPlanning(err error) error {
	switch errorNumber(err) {
	case 0, errTableDenied, errColumnDenied, errRedefined, 1044, 1205, 1317, 1370: // no access, a lock's timeout, or killed
		return err
	}
	if tx.plan.HasSQL() {
		return tx.plan.Rejected(err)
	}
	return err
}

// explainReading keeps the server's message only if it cannot quote a cell.
func (tx *transaction) explainReading(err error) error {
	switch number := errorNumber(err); number {
	case errRedefined:
		return errAltered
	case errReadOnly:
		return tx.explainPlanning(err)
	case 0, errTableDenied, errColumnDenied, errNoTable,
		1030, 1038, 1053, 1104, 1114, 1194, 1205, 1213, 1242, 1317, 1927, 1969, 3024: // damage, limits, locks or killed
		return err
	default:
		return database.Withheld(fmt.Sprint("error ", number))
	}
}
