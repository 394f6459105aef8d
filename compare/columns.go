package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint"
)

// Columns hold a snapshot's nodes, one per row, in any order. All but
// FingerprintWords have the same length.
type Columns struct {
	// ArtifactID is a node's persistent identity. A ParentID that no row has
	// marks the edge of the scope; NullID marks a root.
	ArtifactID, ParentID []uint64
	Level                []Level
	// An unobserved row has NullID and time zero.
	ObservationID, ObservedAtNS []uint64
	ObservationStatus           []ObservationStatus
	// ReadComplete is 1 for a captured node that was read to its end, else 0.
	ReadComplete []uint8
	// A captured row's state is the slice of FingerprintWords that its offset
	// and length give.
	FingerprintOffset, FingerprintLength, FingerprintWords []uint64
}

// state returns the words of a captured row that has been validated.
func (c *Columns) state(row int) []uint64 {
	return c.FingerprintWords[c.FingerprintOffset[row]:][:c.FingerprintLength[row]]
}

func (c *Columns) rowError(row int, err error) error {
	return fmt.Errorf("row %d (artifact %d): %w", row, c.ArtifactID[row], err)
}

// validate checks all that does not depend on how the rows are linked.
func (c *Columns) validate(context Context) error {
	if err := c.checkLengths(); err != nil {
		return err
	}
	known := context.AlgorithmID == fingerprint.AlgorithmID()
	for row := range c.ArtifactID {
		err := c.checkNode(row, context.Retained)
		if err == nil {
			err = c.checkObservation(row)
		}
		if err == nil && known && c.ObservationStatus[row] == Captured {
			err = fingerprint.ValidateWords(c.state(row), context.Mode)
		}
		if err != nil {
			return c.rowError(row, err)
		}
	}
	ids := slices.Clone(c.ObservationID)
	slices.Sort(ids)
	for i := 1; i < len(ids) && ids[i] != NullID; i++ {
		if ids[i] == ids[i-1] {
			return fmt.Errorf("observation_id %d is repeated", ids[i])
		}
	}
	return nil
}

func (c *Columns) checkLengths() error {
	for _, column := range c.fields() {
		if n := column.values.len(); n != len(c.ArtifactID) && column.name != wordsColumn {
			return fmt.Errorf("column %s has %d rows, but artifact_id has %d", column.name, n, len(c.ArtifactID))
		}
	}
	return nil
}

func (c *Columns) checkNode(row int, retained Level) error {
	switch level := c.Level[row]; {
	case c.ArtifactID[row] == NullID:
		return errors.New("artifact_id is the null ID")
	case !level.Valid():
		return fmt.Errorf("unknown level %d", uint8(level))
	case level > retained:
		return fmt.Errorf("a %s is finer than the retained resolution, %s", level, retained)
	case level == Container && c.ObservationStatus[row] != Unobserved:
		return errors.New("a container cannot have an observation")
	}
	return nil
}

func (c *Columns) checkObservation(row int) error {
	status, complete := c.ObservationStatus[row], c.ReadComplete[row]
	offset, length, words := c.FingerprintOffset[row], c.FingerprintLength[row], uint64(len(c.FingerprintWords))
	hasID := c.ObservationID[row] != NullID
	switch {
	case !observationStatuses.valid(status):
		return fmt.Errorf("unknown observation_status %d", uint8(status))
	case complete > 1:
		return fmt.Errorf("read_complete is %d, not 0 or 1", complete)
	case complete == 1 && status != Captured:
		return errors.New("read_complete is 1 for a node that was not captured")
	case status == Unobserved && (hasID || c.ObservedAtNS[row] != 0 || length != 0):
		return errors.New("an unobserved node cannot have an observation_id, a time or a fingerprint")
	case status != Unobserved && !hasID:
		return fmt.Errorf("observation_status %s needs an observation_id", status)
	case status == Captured && length == 0:
		return errors.New("a captured node has an empty fingerprint")
	case length > 0 && (offset > words || length > words-offset):
		return fmt.Errorf("a fingerprint of %d words at offset %d runs past the %d fingerprint_words", length, offset, words)
	}
	return nil
}
