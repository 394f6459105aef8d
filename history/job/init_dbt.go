package job

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/dbt"
)

// InitDBT returns a configuration with one job that captures the tables and views
// of a dbt project, with the project's keys, and takes its lineage from the manifest.
//
// The warehouse is the database that dbt builds in. If its location is empty, a
// variable stands for it. Nothing but the manifest is read.
func (o InitOptions) InitDBT(manifest string, warehouse Source, env Env) ([]byte, error) {
	project, err := readProject(manifest)
	if err != nil {
		return nil, fmt.Errorf("read the dbt manifest %s: %w", manifest, err)
	}
	if len(project.Tables) == 0 {
		return nil, fmt.Errorf("the dbt manifest %s has no models, seeds or sources", manifest)
	}
	warehouse.Name = cmp.Or(warehouse.Name, "warehouse")
	kind, err := warehouseKind(project, warehouse, env)
	if err != nil {
		return nil, err
	}
	tables, elsewhere := splitByDatabase(project.Tables, kind)
	if len(warehouse.Options.Include) == 0 {
		for _, t := range tables {
			warehouse.Options.Include = append(warehouse.Options.Include, tableName(t, kind))
		}
	}

	p := newProposal(limits{})
	p.comment(0, "Written by pwhist init from a dbt manifest. Check it, then run every night: pwhist capture --allow-first")
	p.job(o, []Source{warehouse})
	p.line(2, "lineage:")
	p.line(3, "dbt: "+quote(manifest)+" # read at each capture, for its edges and checksums")
	p.line(2, "sources:")
	p.warehouse(warehouse)
	for _, t := range elsewhere {
		p.comment(3, "%s is in another database, and needs a source of its own.", t.Name)
	}
	p.line(2, "datasets:")
	for _, t := range tables {
		p.dbtDataset(warehouse.Name+"/"+tableName(t, kind), t)
	}
	return p.Bytes(), nil
}

func readProject(path string) (*dbt.Project, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer f.Close()
	return dbt.Read(f)
}

// warehouseKind returns the kind of the database that was named, or else of dbt's adapter.
func warehouseKind(project *dbt.Project, warehouse Source, env Env) (kind, error) {
	if err := checkName(warehouse.Name); err != nil {
		return 0, err
	}
	if warehouse.Options.Table != "" || warehouse.Options.Query != "" {
		return 0, errors.New("a dbt project is captured whole, and not as one table or query")
	}
	if warehouse.Location == "" {
		found, known := kindOf(cmp.Or(project.Adapter, "postgres"))
		if !known || !found.row().database {
			return 0, fmt.Errorf("the project is for %s, which pwhist cannot read: capture exports of its tables, and give their job lineage: {dbt: PATH}",
				project.Adapter)
		}
		return found, nil
	}
	targets, err := (&Job{Sources: []Source{warehouse}}).targets(env)
	if err != nil {
		return 0, err
	}
	if targets[0].isFiles() {
		return 0, fmt.Errorf("source %q is not a whole database, in which dbt's tables could be", warehouse.Name)
	}
	return targets[0].kind, nil
}

// splitByDatabase sets apart the tables that one connection cannot reach: those
// that are not where most of the models are.
func splitByDatabase(all []dbt.Table, k kind) (tables, elsewhere []dbt.Table) {
	database := func(t dbt.Table) string {
		if k == kindPostgres {
			return t.Database
		}
		return t.Schema
	}
	models := map[string]int{}
	for _, t := range all {
		models[database(t)] += min(len(t.Code), 1)
	}
	home := slices.MaxFunc(all, func(a, b dbt.Table) int { return models[database(a)] - models[database(b)] })
	for _, t := range all {
		if database(t) == database(home) {
			tables = append(tables, t)
		} else {
			elsewhere = append(elsewhere, t)
		}
	}
	return tables, elsewhere
}

// tableName returns the name that a database's source gives a table.
func tableName(t dbt.Table, k kind) string {
	if k != kindPostgres {
		return t.Identifier
	}
	part := func(name string) string {
		if strings.ContainsAny(name, `."`) {
			return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
		return name
	}
	return part(t.Schema) + "." + part(t.Identifier)
}

// warehouse writes the source with a table to a line, since a project has many.
func (p *proposal) warehouse(s Source) {
	include := s.Options.Include
	s.Options.Include = nil
	if s.Location == "" {
		p.comment(3, "Set WAREHOUSE_URL in the environment to the URL of dbt's database.")
		p.entry(3, s.Name, "")
		p.line(4, "location: ${WAREHOUSE_URL}")
	} else {
		variable := func() string { return "${" + p.passwordVariable(s.Name) + "}" }
		location := quote(replacePasswords(literal(s.Location), variable))
		p.entry(3, s.Name, "")
		p.line(4, "location: "+location)
	}
	for _, text := range s.expandable() {
		*text = literal(*text)
	}
	for _, opt := range s.Options.given() {
		p.line(4, opt.name+": "+opt.yaml())
	}
	p.line(4, "include: # a view is read only if it is named here")
	for _, name := range include {
		p.line(5, "- "+quote(literal(name)))
	}
}

func (p *proposal) dbtDataset(label string, t dbt.Table) {
	if !t.Built && len(t.Key) == 0 {
		p.comment(3, "dbt knows no key of %s, so it has the table's own, if there is one.", label)
		return
	}
	if len(t.Inputs) > 0 {
		p.comment(3, "Built from %s.", strings.Join(t.Inputs, ", "))
	}
	p.entry(3, escapeGlob(label), "")
	switch len(t.Key) {
	case 0:
		p.line(4, `key: "*" # the whole row: dbt knows no key`)
	case 1:
		p.line(4, "key: "+quote(t.Key[0]))
	default:
		p.line(4, "key: "+quoteList(t.Key))
	}
}
