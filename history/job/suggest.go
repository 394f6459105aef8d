package job

import (
	"fmt"
	"slices"
	"strings"
)

// unknown returns the error for a name that is none of the known ones.
func unknown(what, name string, known []string) error {
	if near := nearest(name, known); near != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, redact(name), near)
	}
	return fmt.Errorf("unknown %s %q; expected one of: %s", what, redact(name), strings.Join(known, ", "))
}

// nearest returns the known name that was probably meant, if there is one.
func nearest(name string, known []string) string {
	name = strings.ToLower(name)
	synonyms := map[string]string{
		"url": "location", "path": "location", "file": "location", "primary_key": "key", "sep": "delimiter", "separator": "delimiter",
		"exclude": "exclude_columns", "int": "integer", "float": "number", "decimal": "number", "string": "text", "boolean": "bool",
	}
	if meant := synonyms[name]; slices.Contains(known, meant) {
		return meant
	}
	best, least := "", min(len(name)/4+2, 4)
	for _, candidate := range known {
		if d := distance(name, candidate); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(row[j], old[j+1], old[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
