// Package database holds what the PostgreSQL, MySQL and SQLite sources share:
// their options, the choice of tables, the checks on users' SQL, and a reader
// for database/sql.
package database

import (
	"path"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
)

// Options says what to read from a database. The zero value reads every table.
type Options struct {
	// Include and Exclude are glob patterns on "schema.table" or on the bare
	// name. A view is read only if Include has its exact name.
	Include, Exclude []string
	// Table makes the source one dataset: this table or view. Like a file's
	// path, it is no part of the selection.
	Table string
	// Where is an SQL condition on the rows of every table that is read.
	Where string
	// Query makes the source one dataset: the result of this SELECT.
	Query string
	// Snapshot is the ID of an exported PostgreSQL snapshot to read from. The
	// other databases refuse it.
	Snapshot string
}

// Selection is the source's selection, whatever the order of the patterns.
func (o Options) Selection() []string {
	var list []string
	add := func(kind string, values ...string) {
		for _, v := range values {
			if v != "" {
				list = append(list, kind+"="+v)
			}
		}
	}
	add("include", o.Include...)
	add("exclude", o.Exclude...)
	if len(list) == 0 && o.Table == "" && o.Query == "" {
		// Or one table, which has an empty selection, would make the others REMOVED.
		add("tables", "all")
	}
	add("where", strings.TrimSpace(o.Where))
	add("query", strings.TrimSpace(o.Query))
	slices.Sort(list)
	return slices.Compact(list)
}

// A Plan is options that have been checked. Its Where and Query are each one
// piece of SQL that is safe to put in parentheses.
type Plan struct {
	Options
	Dialect Dialect
	// Sorted is true if the query has its own ORDER BY.
	Sorted bool
}

// NewPlan refuses options that contradict each other or are malformed.
func NewPlan(o Options, d Dialect) (Plan, error) {
	p := Plan{Options: o, Dialect: d}
	patterns := slices.Concat(o.Include, o.Exclude)
	switch {
	case o.Query != "" && (o.Table != "" || o.Where != ""):
		return p, source.Refuse("--query cannot be combined with --table or --where")
	case !p.Container() && len(patterns) > 0:
		return p, source.Refuse("--include and --exclude cannot be combined with --table or --query")
	case o.Snapshot != "" && d != Postgres:
		return p, source.Refuse("only PostgreSQL can read from an exported snapshot")
	}
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return p, source.Refuse("%q is not a valid pattern for tables", pattern)
		}
	}
	var err error
	if o.Where != "" {
		if p.Where, _, err = d.check(o.Where); err != nil {
			return p, source.Refuse("--where %w", err)
		}
	}
	if o.Query != "" {
		if p.Query, p.Sorted, err = d.check(o.Query); err != nil {
			return p, source.Refuse("--query %w", err)
		}
	}
	return p, nil
}

// Container reports whether the source has a dataset for each table.
func (p Plan) Container() bool { return p.Table == "" && p.Query == "" }

// HasSQL reports whether the user wrote part of the statement.
func (p Plan) HasSQL() bool { return p.Where != "" || p.Query != "" }

// Rejected is the error for users' SQL that the database does not accept.
func (p Plan) Rejected(err error) error {
	if p.Query != "" {
		return source.Refuse("the database rejects --query: %w", err)
	}
	return source.Refuse("the database rejects --where: %w", err)
}

// Filter returns the WHERE clause for a table, if any, with more conditions.
func (p Plan) Filter(conditions ...string) string {
	if p.Where != "" {
		conditions = append(conditions, Enclose(p.Where))
	}
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// CheckURL refuses a URL that has none of the schemes, or in which a parser could
// take part of the password for the host or the database, which errors name.
func CheckURL(url string, schemes ...string) error {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || !slices.Contains(schemes, scheme) {
		return source.Refuse("the database URL must begin with %s://", schemes[0])
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return source.Refuse("the database URL is ambiguous: in a user name, password or parameter, " +
			"write @ as %%40, / as %%2F, ? as %%3F and # as %%23")
	}
	return nil
}
