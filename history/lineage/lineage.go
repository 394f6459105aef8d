// Package lineage says which datasets are built from which, so that an incident
// can be followed upstream.
//
// Give a [Config] as the Lineage of a history.Request, and its [Graph] is stored
// with the snapshot. [ReadDBT] and [ReadOpenLineage] read the files that a Config
// names. docs/lineage.md has the rules by which names are matched to datasets.
package lineage

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/pipewhy/pwhist/history/internal/dbt"
)

// A Config says where a graph comes from. Its parts add up.
type Config struct {
	// Upstream has, for some datasets of the capture, the names of their inputs. A
	// key is the name of a dataset or a source, or a glob. So is an input, which
	// may also be an ending of a name, or lie in another scope of the namespace.
	// "SCOPE:NAME" says in which.
	Upstream map[string][]string `json:"upstream,omitempty"`
	// Awaited lists inputs that another capture supplies. Any other input that
	// neither the capture nor the store has is taken for a mistake.
	Awaited []string `json:"awaited,omitempty"`
	// DBT is the path of a dbt manifest, and OpenLineage that of a file of events.
	DBT         string `json:"dbt,omitempty"`
	OpenLineage string `json:"openlineage,omitempty"`
	// Relations are added to those of the files.
	Relations []Relation `json:"relations,omitempty"`
}

// A Graph is lineage as it was declared, with its names not yet matched to
// datasets. Its JSON is what stores and parts hold.
type Graph struct {
	// Upstream and Awaited are as in [Config].
	Upstream  map[string][]string `json:"upstream,omitempty"`
	Awaited   []string            `json:"awaited,omitempty"`
	Relations []Relation          `json:"relations,omitempty"`
}

// A Relation is a table or a file, under the name that another tool gives it.
type Relation struct {
	// Name is such as "warehouse.marts.orders" or "exports/orders.csv".
	Name string `json:"name"`
	// Place tells relations of one name apart. It plays no part in matching.
	Place string `json:"place,omitempty"`
	// Inputs has the ID of each relation that it is built from.
	Inputs []string `json:"inputs,omitempty"`
	// Code has a checksum for each dbt model whose SQL builds it.
	Code map[string]string `json:"code,omitempty"`
}

// ID returns the name, followed by the place if there is one.
func (r *Relation) ID() string {
	if r.Place == "" {
		return r.Name
	}
	return r.Name + " at " + r.Place
}

// Load reads the files, and returns the graph, or nil if nothing is declared.
// Equal declarations give equal graphs, whatever their order.
func (c *Config) Load() (*Graph, error) {
	models, err := readFile(c.DBT, "dbt manifest", ReadDBT)
	if err != nil {
		return nil, err
	}
	events, err := readFile(c.OpenLineage, "OpenLineage events", ReadOpenLineage)
	if err != nil {
		return nil, err
	}
	g := &Graph{Awaited: sortedSet(c.Awaited), Relations: merge(slices.Concat(models, events, c.Relations))}
	if len(c.Upstream) == 0 && len(g.Relations) == 0 {
		return nil, nil
	}
	g.Upstream = map[string][]string{}
	for name, inputs := range c.Upstream {
		g.Upstream[name] = sortedSet(inputs)
	}
	return g, nil
}

// ReadDBT reads the models, snapshots, seeds and sources of a manifest.json, as dbt
// writes it to its target folder. An ephemeral model counts as part of those that use it.
func ReadDBT(r io.Reader) ([]Relation, error) {
	project, err := dbt.Read(r)
	if err != nil {
		return nil, err
	}
	var relations []Relation
	for _, t := range project.Tables {
		relations = append(relations, Relation{Name: t.Name, Inputs: t.Inputs, Code: t.Code})
	}
	return relations, nil
}

func readFile(path, what string, read func(io.Reader) ([]Relation, error)) ([]Relation, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the %s: %w", what, err)
	}
	defer f.Close()
	relations, err := read(f)
	if err != nil {
		return nil, fmt.Errorf("read the %s %s: %w", what, path, err)
	}
	return relations, nil
}

// merge sorts relations, and makes one of those that have the same ID. One that
// reads itself, as an incremental load does, is no input of its own.
func merge(relations []Relation) []Relation {
	byID := map[string]*Relation{}
	for _, r := range relations {
		merged := byID[r.ID()]
		if merged == nil {
			merged = &Relation{Name: r.Name, Place: r.Place}
			byID[r.ID()] = merged
		}
		merged.Inputs = append(merged.Inputs, r.Inputs...)
		if merged.Code == nil {
			merged.Code = maps.Clone(r.Code)
		} else {
			maps.Copy(merged.Code, r.Code)
		}
	}
	var all []Relation
	for id, r := range byID {
		r.Inputs = sortedSet(slices.DeleteFunc(r.Inputs, func(input string) bool { return input == id }))
		all = append(all, *r)
	}
	slices.SortFunc(all, func(a, b Relation) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Place, b.Place))
	})
	return all
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
