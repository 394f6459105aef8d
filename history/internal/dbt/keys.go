package dbt

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// keys has the members of a node that tell of keys. Its primary_key is not
// among them, since dbt infers that even from a test that is disabled.
type keys struct {
	Constraints []dbtConstraint `json:"constraints"`
	Columns     map[string]struct {
		Constraints []dbtConstraint `json:"constraints"`
	} `json:"columns"`

	// The rest are a test's.
	Attached string `json:"attached_node"`
	Test     struct {
		Name      string `json:"name"`
		Arguments struct {
			Column      columnList `json:"column_name"`
			Combination columnList `json:"combination_of_columns"`
		} `json:"kwargs"`
	} `json:"test_metadata"`
}

type dbtConstraint struct {
	Type    string     `json:"type"`
	Columns columnList `json:"columns"`
}

// A columnList is a list of names, or text with commas between them. It is empty
// where dbt has anything else, such as an expression.
type columnList []string

var columnName = regexp.MustCompile("^(?:\"([^\"]+)\"|`([^`]+)`|([\\pL_][\\pL\\pN_$]*))$")

func (l *columnList) UnmarshalJSON(data []byte) error {
	var names []string
	var text string
	if json.Unmarshal(data, &text) == nil {
		names = strings.Split(text, ",")
	} else if json.Unmarshal(data, &names) != nil {
		names = nil
	}
	for _, name := range names {
		found := columnName.FindStringSubmatch(strings.TrimSpace(name))
		if found == nil {
			*l = nil
			break
		}
		*l = append(*l, cmp.Or(found[1:]...))
	}
	return nil
}

// testedKeys returns, for each node, the columns that an enabled test finds unique
// in all rows. It prefers a column that is also tested to be never null.
func (m *manifest) testedKeys() map[string][]string {
	type column struct{ node, name string }
	unique := map[string][][]string{}
	notNull := map[column]bool{}
	for _, id := range slices.Sorted(maps.Keys(m.Nodes)) {
		n := m.Nodes[id]
		if !n.enabled() || n.Type != "test" || n.Config.Where != "" || len(n.DependsOn.Nodes) == 0 {
			continue
		}
		tested := cmp.Or(n.Attached, n.DependsOn.Nodes[0]) // a source's test is attached to nothing
		arguments := n.Test.Arguments
		switch {
		case n.Test.Name == "not_null" && len(arguments.Column) == 1:
			notNull[column{tested, arguments.Column[0]}] = true
		case n.Test.Name == "unique" && len(arguments.Column) == 1:
			unique[tested] = append(unique[tested], arguments.Column)
		case n.Test.Name == "unique_combination_of_columns" && len(arguments.Combination) > 0:
			unique[tested] = append(unique[tested], arguments.Combination)
		}
	}
	keys := map[string][]string{}
	for node, candidates := range unique {
		best := slices.IndexFunc(candidates, func(key []string) bool { return notNull[column{node, key[0]}] })
		keys[node] = candidates[max(best, 0)]
	}
	return keys
}

// key returns the node's primary key, or else the tested one, or else the key by
// which an incremental model is merged.
func (n *node) key(tested []string) []string {
	for _, c := range n.Constraints {
		if c.Type == "primary_key" && len(c.Columns) > 0 {
			return c.Columns
		}
	}
	var primary []string
	for _, name := range slices.Sorted(maps.Keys(n.Columns)) {
		if slices.ContainsFunc(n.Columns[name].Constraints, func(c dbtConstraint) bool { return c.Type == "primary_key" }) {
			primary = append(primary, name)
		}
	}
	switch {
	case primary != nil:
		return primary
	case tested != nil:
		return tested
	case n.Config.Materialized == "incremental" && (n.Config.Strategy == "" || n.Config.Strategy == "merge"):
		// Other strategies use the key to replace whole groups of rows.
		return n.Config.UniqueKey
	}
	return nil
}
