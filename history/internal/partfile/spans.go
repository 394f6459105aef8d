package partfile

import (
	"fmt"

	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/capture"
)

const noteCopies = "the parts read different copies of the file, which were compared only by their size and by samples"

type numberedSpan struct {
	byterange.Span
	part int
}

// addSpan checks that a part read the same file as those before it, from where they stopped.
func (m *mergedTable) addSpan(next numberedSpan) error {
	for _, earlier := range m.spans {
		copies := earlier.Copy != "" && next.Copy != "" && earlier.Copy != next.Copy
		switch {
		case earlier.Stamp != next.Stamp && !copies:
			return fmt.Errorf("they read different data (%s and %s)", earlier.Stamp, next.Stamp)
		case earlier.part == next.part-1 && earlier.End != next.Start:
			return fmt.Errorf("they read different data (one share ends at byte %d, and the next starts at %d)", earlier.End, next.Start)
		case earlier.Stamp != next.Stamp:
			m.Notes = capture.Union(m.Notes, []string{noteCopies})
		}
	}
	m.spans = append(m.spans, next)
	return nil
}
