package capture

import (
	"fmt"
	"slices"
	"strings"
)

// DefaultScopeName returns the name that some sources make up, where none is given.
func DefaultScopeName(sources []string) string {
	sorted := slices.Sorted(slices.Values(sources))
	name := strings.Join(sorted, "+")
	if len(name) > 60 && len(sorted) > 1 {
		return fmt.Sprintf("%s+%d-more", sorted[0], len(sorted)-1)
	}
	return name
}
