// Package dbt reads the tables, keys and edges of a dbt manifest.
package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/jsonfile"
)

// A Project is what a dbt manifest says of the tables that dbt reads and writes.
type Project struct {
	// Name is the project's, and Adapter that of its database, such as "postgres".
	Name, Adapter string
	// Tables has the models, snapshots, seeds and sources, each table once, by name.
	Tables []Table
}

// A Table is a relation of a dbt project. An ephemeral model is none: its inputs
// and its checksum count as those of the models that use it.
type Table struct {
	// Name, Inputs and Code are as in lineage.Relation.
	Name   string
	Inputs []string
	Code   map[string]string

	Database, Schema, Identifier string
	// Built is false for a source that dbt only reads. View is true for a view or a materialized view.
	Built, View bool
	// Key lists columns that the project holds to be unique together, if it has any.
	Key []string
}

type manifest struct {
	Metadata struct {
		Version string `json:"dbt_schema_version"`
		Project string `json:"project_name"`
		Adapter string `json:"adapter_type"`
	} `json:"metadata"`
	Nodes   map[string]*node `json:"nodes"`
	Sources map[string]*node `json:"sources"`
}

type node struct {
	Type       string `json:"resource_type"`
	Name       string `json:"name"`
	Database   string `json:"database"`
	Schema     string `json:"schema"`
	Alias      string `json:"alias"`
	Identifier string `json:"identifier"`
	Checksum   struct {
		Checksum string `json:"checksum"`
	} `json:"checksum"`
	Config struct {
		Enabled      *bool      `json:"enabled"`
		Materialized string     `json:"materialized"`
		UniqueKey    columnList `json:"unique_key"`
		Strategy     string     `json:"incremental_strategy"`
		Where        string     `json:"where"`
	} `json:"config"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
	keys
}

func (n *node) enabled() bool { return n != nil && (n.Config.Enabled == nil || *n.Config.Enabled) }

func (n *node) ephemeral() bool { return n.Config.Materialized == "ephemeral" }

func (n *node) hasSQL() bool { return n.Type == "model" || n.Type == "snapshot" }

func (n *node) isTable() bool {
	return n.enabled() && !n.ephemeral() && (n.hasSQL() || n.Type == "seed" || n.Type == "source")
}

func (n *node) identifier() string { return cmp.Or(n.Identifier, n.Alias, n.Name) }

// relation returns a name that is the same for a seed and a source of one table.
func (n *node) relation() string {
	parts := []string{n.Database, n.Schema, n.identifier()}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.ToLower(strings.Join(parts, "."))
}

// Read reads a manifest.json, as dbt writes it to its target folder.
func Read(r io.Reader) (*Project, error) {
	m, err := jsonfile.Next[manifest](jsonfile.NewDecoder(r))
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case err != nil:
		return nil, err
	case m.Metadata.Version != "" && !strings.Contains(m.Metadata.Version, "/manifest/"):
		return nil, fmt.Errorf("it is another of dbt's files (%s); name manifest.json", m.Metadata.Version)
	case m.Nodes == nil:
		return nil, errors.New(`it has no "nodes", so it is no dbt manifest`)
	}
	maps.Copy(m.Nodes, m.Sources)
	return &Project{Name: m.Metadata.Project, Adapter: m.Metadata.Adapter, Tables: m.tables()}, nil
}

func (m *manifest) tables() []Table {
	tested := m.testedKeys()
	byName := map[string]*Table{}
	for _, id := range slices.Sorted(maps.Keys(m.Nodes)) {
		n := m.Nodes[id]
		if !n.isTable() {
			continue
		}
		t := byName[n.relation()]
		if t == nil {
			t = &Table{Name: n.relation(), Database: n.Database, Schema: n.Schema, Identifier: n.identifier()}
			byName[t.Name] = t
		}
		t.Built = t.Built || n.Type != "source"
		t.View = t.View || strings.HasSuffix(n.Config.Materialized, "view")
		if t.Key == nil {
			t.Key = n.key(tested[id])
		}
		m.gather(t, id, map[string]bool{})
	}
	var tables []Table
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		t := byName[name]
		t.Inputs = slices.Compact(slices.Sorted(slices.Values(t.Inputs)))
		tables = append(tables, *t)
	}
	return tables
}

// checksumDigits is as much of a checksum as it takes to notice a change.
const checksumDigits = 16

// gather adds a node's checksum and inputs to r, and walks through ephemeral models.
func (m *manifest) gather(r *Table, id string, seen map[string]bool) {
	if seen[id] {
		return
	}
	seen[id] = true
	n := m.Nodes[id]
	if sum := n.Checksum.Checksum; n.hasSQL() && sum != "" {
		if r.Code == nil {
			r.Code = map[string]string{}
		}
		r.Code[n.Name] = sum[:min(len(sum), checksumDigits)]
	}
	for _, parentID := range n.DependsOn.Nodes {
		switch parent := m.Nodes[parentID]; {
		case parent.isTable() && parent.relation() != r.Name:
			r.Inputs = append(r.Inputs, parent.relation())
		case parent.enabled() && parent.ephemeral():
			m.gather(r, parentID, seen)
		}
	}
}
