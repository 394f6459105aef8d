package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/database"
)

// dataset returns the dataset for a relation, or for the query if rel is nil.
func (tx *transaction) dataset(name string, rel *relation) source.Dataset {
	open := func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		if tx.reading {
			return nil, errors.New("another table of this database is still being read")
		}
		// Going back to the savepoint undoes an error, and frees the table's locks.
		if err := tx.exec(ctx, "SAVEPOINT dataset"); err != nil {
			return nil, err
		}
		tx.reading = true
		r := &reader{tx: tx, name: name, size: opts.Chunk()}
		if err := r.start(ctx, rel, opts); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}
	return source.Dataset{Name: name, Split: tx.split(rel), Open: open}
}

// A reader receives the output of COPY, which has a message for each row.
type reader struct {
	tx     *transaction
	name   string
	header source.Header
	types  []columnType
	size   int
	spare  sync.Pool // of *chunk

	rows     int64
	copying  bool  // the server has more to send
	complete bool  // it has confirmed the number of rows
	err      error // what to return once the rows before it are delivered
	// interrupted is true if a context ended during a wait for the server.
	interrupted bool
}

func (r *reader) Header() source.Header { return r.header }
func (r *reader) Version() string       { return r.tx.plan.Snapshot }

func (r *reader) start(ctx context.Context, rel *relation, opts source.ReadOptions) error {
	tx := r.tx
	path := ""
	if tx.plan.HasSQL() || !rel.isTable() {
		path = tx.searchPath
	}
	if err := r.describe(ctx, tx.selectAll(rel), path); err != nil {
		return err
	}
	sql, err := tx.selectShare(ctx, rel, opts.Share)
	if err != nil {
		return err
	}
	r.header.Database = "postgres"
	r.header.WellFormed = true
	r.header.Ordered = opts.Ordered && tx.plan.Sorted
	if rel != nil {
		r.header.Key = rel.Key
		r.header.Generated = rel.Generated
		r.header.Identity = rel.Identity
		if opts.Ordered && len(rel.Key) > 0 {
			sql, r.header.Ordered = sql+" ORDER BY "+database.Postgres.Quote(rel.Key...), true
		}
		r.header.Notes = rel.inheritanceNotes()
		if rel.remote {
			r.header.Notes = append(r.header.Notes, "rows of a foreign table are read outside the snapshot")
		}
	}
	if err := tx.setSearchPath(ctx, path); err != nil {
		return err
	}

	// The extended protocol takes only one statement.
	defer r.watch(ctx)()
	out := tx.conn.Frontend()
	out.SendParse(&pgproto3.Parse{Query: "COPY (" + sql + ") TO STDOUT"})
	out.SendBind(&pgproto3.Bind{})
	out.SendExecute(&pgproto3.Execute{})
	out.SendSync(&pgproto3.Sync{})
	r.copying = true
	return database.Blame(ctx, out.Flush())
}

// describe locks what the statement reads, and learns its columns.
func (r *reader) describe(ctx context.Context, sql, searchPath string) error {
	tx := r.tx
	if err := tx.setSearchPath(ctx, searchPath); err != nil {
		return err
	}
	result := tx.conn.ExecParams(ctx, sql+" LIMIT 0", nil, nil, nil, nil)
	fields := append([]pgconn.FieldDescription(nil), result.FieldDescriptions()...)
	if _, err := result.Close(); err != nil {
		return database.Blame(ctx, tx.explainPlanning(err))
	}
	if len(fields) == 0 {
		return errors.New("it has no columns: leave it out with --exclude")
	}
	err := tx.checkUnaltered(ctx)
	if err == nil {
		r.header.Columns, r.types, err = tx.columns(ctx, fields)
	}
	return err
}

// watch makes the end of ctx interrupt the connection, until stop is called.
// That costs less than a context for each message.
func (r *reader) watch(ctx context.Context) (stop func()) {
	conn := r.tx.conn.Conn()
	// Setting a deadline fails only on a closed connection.
	disarm := database.OnDone(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	return func() {
		if disarm() {
			r.interrupted = true
			_ = conn.SetDeadline(time.Time{})
		}
	}
}

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, ok := r.spare.Get().(*chunk)
	if !ok {
		c = &chunk{reader: r}
	}
	c.first, c.data = r.rows+1, c.data[:0]
	if r.err == nil {
		r.err = r.fill(ctx, c)
	}
	if r.err == nil && !r.copying {
		// A function or a new partition can bring in tables that describe did not lock.
		r.err = cmp.Or(r.tx.checkUnaltered(ctx), io.EOF)
	}
	if len(c.data) == 0 {
		return nil, r.err
	}
	return c, nil
}

func (r *reader) fill(ctx context.Context, c *chunk) error {
	defer r.watch(ctx)()
	for len(c.data) < r.size {
		message, err := r.tx.conn.ReceiveMessage(context.Background())
		if err != nil {
			return database.Blame(ctx, err)
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			c.data = append(c.data, m.Data...)
			r.rows++
		case *pgproto3.CommandComplete:
			r.complete = string(m.CommandTag) == fmt.Sprint("COPY ", r.rows)
		case *pgproto3.ErrorResponse:
			return r.tx.explainReading(pgconn.ErrorResponseToPgError(m))
		case *pgproto3.ReadyForQuery:
			r.copying = false
			if !r.complete {
				return fmt.Errorf("the server did not confirm the %d rows that arrived", r.rows)
			}
			return nil
		}
	}
	return nil
}

// Close readies the transaction for the next table. If it cannot, it closes the
// connection, and the tables that follow report that.
func (r *reader) Close() error {
	if !r.tx.reading {
		return nil
	}
	r.tx.reading = false
	limit := database.Patience
	if r.interrupted {
		limit = database.Farewell
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if r.abandon(ctx) != nil || r.tx.exec(ctx, "ROLLBACK TO dataset; RELEASE dataset") != nil {
		return r.tx.close()
	}
	return nil
}

// abandon stops a COPY that has not ended, and discards what is on its way. The
// request is repeated, since a server ignores one that comes between the steps
// of a statement.
func (r *reader) abandon(ctx context.Context) error {
	for r.copying && ctx.Err() == nil && !r.tx.conn.IsClosed() {
		_ = r.tx.conn.CancelRequest(ctx) // without it, the rest of the rows may still arrive in time
		r.discard(ctx, 200*time.Millisecond)
	}
	return ctx.Err()
}

func (r *reader) discard(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer r.watch(ctx)()
	for r.copying {
		message, err := r.tx.conn.ReceiveMessage(context.Background())
		if err != nil {
			return
		}
		_, ready := message.(*pgproto3.ReadyForQuery)
		r.copying = !ready
	}
}
