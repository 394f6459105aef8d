package fingerprint

import (
	"fmt"
	"math"

	"github.com/pipewhy/pwhist/accel"
)

const (
	// NoStart is the start of every multiset state.
	NoStart = math.MaxUint64
	// StateWords is the length of a state's wire form.
	StateWords = 8

	stateVersion = 1
)

// A Sum is a 256-bit integer, least significant limb first.
type Sum = accel.Digest

// A State summarizes some records of one context. States are values: two are
// == exactly when their contexts, starts, counts and sums agree. The zero State
// has no context, and every operation refuses it.
type State struct {
	context      ID
	mode         Mode
	start, count uint64
	sum          Sum
}

// Empty returns the state of no records. Start is where the first record would
// go in ordered mode, and NoStart in multiset mode.
func Empty(c *Context, start uint64) (State, error) { return NewState(c, start, 0, Sum{}) }

// NewState returns the state of count records whose digests add up to sum.
// Start is the first one's position in ordered mode, and NoStart otherwise.
func NewState(c *Context, start, count uint64, sum Sum) (State, error) {
	if c == nil || c.id.IsZero() {
		return State{}, fmt.Errorf("%w: a state needs a context from NewContext", ErrContext)
	}
	if err := checkParts(c.mode, start, count, sum); err != nil {
		return State{}, err
	}
	return State{context: c.id, mode: c.mode, start: start, count: count, sum: sum}, nil
}

// StateFromWords validates and decodes the result of [State.Words]. The words
// do not name their profile or schema: the caller vouches that c is theirs.
func StateFromWords(c *Context, words []uint64) (State, error) {
	if c == nil {
		return State{}, fmt.Errorf("%w: a state needs a context from NewContext", ErrContext)
	}
	if err := ValidateWords(words, c.mode); err != nil {
		return State{}, err
	}
	return NewState(c, words[2], words[3], Sum(words[4:]))
}

// ValidateWords makes the checks of [StateFromWords], which depend on the mode
// alone. It serves states whose profile this version does not know.
func ValidateWords(words []uint64, m Mode) error {
	switch {
	case len(words) != StateWords:
		return fmt.Errorf("%w: %d words, want %d", ErrState, len(words), StateWords)
	case words[0] != stateVersion:
		return fmt.Errorf("%w: unknown state version %d", ErrState, words[0])
	case words[1] > uint64(Ordered):
		return fmt.Errorf("%w: unknown mode code %d", ErrState, words[1])
	case words[1] != uint64(m):
		return fmt.Errorf("%w: the state is %s but its context is %s", ErrContext, Mode(words[1]), m)
	}
	return checkParts(m, words[2], words[3], Sum(words[4:]))
}

func checkParts(m Mode, start, count uint64, sum Sum) error {
	switch {
	case m == Multiset && start != NoStart:
		return fmt.Errorf("%w: a multiset has no start, but this one starts at %d", ErrState, start)
	case m == Ordered && count > math.MaxUint64-start:
		return fmt.Errorf("%w: %d records from position %d", ErrOverflow, count, start)
	case count == 0 && sum != Sum{}:
		return fmt.Errorf("%w: no records, but a sum that is not zero", ErrState)
	}
	return nil
}

// Words returns the wire form: version, mode, start, count and the sum's limbs.
// For the zero State they are all zero, which no decoder accepts.
func (s State) Words() [StateWords]uint64 {
	if s.context.IsZero() {
		return [StateWords]uint64{}
	}
	return [...]uint64{stateVersion, uint64(s.mode), s.start, s.count, s.sum[0], s.sum[1], s.sum[2], s.sum[3]}
}

// ContextID returns the identity of the state's context.
func (s State) ContextID() ID { return s.context }

// Start returns the position of the first record, or NoStart for a multiset.
func (s State) Start() uint64 { return s.start }

// Count returns the number of records, repeats included.
func (s State) Count() uint64 { return s.count }

// Sum returns the sum of the records' digests.
func (s State) Sum() Sum { return s.sum }

// Merge returns the state of the records of s and next together. In ordered
// mode next must start exactly where s ends, even if either is empty.
func (s State) Merge(next State) (State, error) {
	if err := s.sameContext(next); err != nil {
		return State{}, err
	}
	if s.mode == Ordered && next.start != s.end() {
		cause := ErrOverlap
		if next.start > s.end() {
			cause = ErrGap
		} else if next.end() <= s.start {
			cause = ErrReversed
		}
		return State{}, fmt.Errorf("%w: %s is followed by %s", cause, s.span(), next.span())
	}
	if next.count > math.MaxUint64-s.count {
		return State{}, fmt.Errorf("%w: %d and %d records", ErrOverflow, s.count, next.count)
	}
	s.count += next.count
	s.sum.Add(&next.sum)
	return s, nil
}

// Subtract returns the multiset s without the records of part. A state cannot
// prove membership: the caller must know that s holds them.
func (s State) Subtract(part State) (State, error) {
	if err := s.sameContext(part); err != nil {
		return State{}, err
	}
	if s.mode != Multiset {
		return State{}, fmt.Errorf("%w: an ordered state can only lose a suffix", ErrMode)
	}
	return s.without(part)
}

// RemoveSuffix returns the ordered state s without its last records, which
// suffix must hold at their original positions. As with Subtract, only the
// caller can know that they are the same records.
func (s State) RemoveSuffix(suffix State) (State, error) {
	if err := s.sameContext(suffix); err != nil {
		return State{}, err
	}
	if s.mode != Ordered {
		return State{}, fmt.Errorf("%w: a multiset has no suffix", ErrMode)
	}
	if suffix.start < s.start || suffix.end() != s.end() {
		return State{}, fmt.Errorf("%w: %s of %s", ErrNotSuffix, suffix.span(), s.span())
	}
	return s.without(suffix)
}

func (s State) without(part State) (State, error) {
	if part.count > s.count {
		return State{}, fmt.Errorf("%w: cannot remove %d of %d", ErrNotContained, part.count, s.count)
	}
	s.count -= part.count
	s.sum.Sub(&part.sum)
	if s.count == 0 && s.sum != (Sum{}) {
		return State{}, fmt.Errorf("%w: removing all %d leaves a sum", ErrNotContained, part.count)
	}
	return s, nil
}

func (s State) sameContext(other State) error {
	switch {
	case s.context.IsZero() || other.context.IsZero():
		return fmt.Errorf("%w: the zero State has no context", ErrContext)
	case s.context != other.context:
		return fmt.Errorf("%w: %s and %s", ErrContext, s.context, other.context)
	}
	return nil
}

// end cannot overflow for an ordered state: checkParts has seen to that.
func (s State) end() uint64 { return s.start + s.count }

func (s State) span() string { return fmt.Sprintf("[%d, %d)", s.start, s.end()) }
