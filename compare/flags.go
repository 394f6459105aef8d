package compare

import (
	"fmt"
	"strconv"
	"strings"
)

// Flags are the facts about a row that hold whatever its status is.
type Flags uint64

// The bit positions are published and never change.
const (
	BeforePresent Flags = 1 << iota
	AfterPresent
	BeforeDiscoveryComplete
	AfterDiscoveryComplete
	BeforeCaptured
	AfterCaptured
	BeforeReadComplete
	AfterReadComplete
	ParentChanged
	LevelChanged
	SubtreeUnknown // a subtree includes its own root
	SubtreeIncomparable
	SubtreeChanged
	BeforeParentOutsideScope
	AfterParentOutsideScope

	knownFlags   = 1<<iota - 1
	subtreeFlags = SubtreeUnknown | SubtreeIncomparable | SubtreeChanged
)

var flagBits = vocabulary[uint8]{"flag", []string{
	"BEFORE_PRESENT", "AFTER_PRESENT", "BEFORE_DISCOVERY_COMPLETE", "AFTER_DISCOVERY_COMPLETE",
	"BEFORE_CAPTURED", "AFTER_CAPTURED", "BEFORE_READ_COMPLETE", "AFTER_READ_COMPLETE",
	"PARENT_CHANGED", "LEVEL_CHANGED", "SUBTREE_UNKNOWN", "SUBTREE_INCOMPARABLE", "SUBTREE_CHANGED",
	"BEFORE_PARENT_OUTSIDE_SCOPE", "AFTER_PARENT_OUTSIDE_SCOPE",
}}

// ParseFlags reads what String gives, and refuses an unknown name.
func ParseFlags(names string) (Flags, error) {
	var f Flags
	if names == "" {
		return f, nil
	}
	for name := range strings.SplitSeq(names, "|") {
		bit, err := flagBits.parse(name)
		if err != nil {
			return 0, err
		}
		f |= 1 << bit
	}
	return f, nil
}

// Has reports whether every flag of want is set.
func (f Flags) Has(want Flags) bool { return f&want == want }

// Valid reports whether this version knows every flag that is set.
func (f Flags) Valid() bool { return f&^knownFlags == 0 }

// String joins the names of the flags with "|".
func (f Flags) String() string {
	var names []string
	for bit := range uint8(64) {
		if f.Has(1 << bit) {
			names = append(names, flagBits.name(bit))
		}
	}
	return strings.Join(names, "|")
}

// MarshalText gives the mask in decimal, and refuses unknown bits.
func (f Flags) MarshalText() ([]byte, error) {
	if !f.Valid() {
		return nil, fmt.Errorf("unknown flags %s", f&^knownFlags)
	}
	return strconv.AppendUint(nil, uint64(f), 10), nil
}

// UnmarshalText reads the mask in decimal, and refuses unknown bits.
func (f *Flags) UnmarshalText(text []byte) error {
	mask, err := parseDecimal(text)
	if err != nil {
		return fmt.Errorf("flags: %w", err)
	}
	if !Flags(mask).Valid() {
		return fmt.Errorf("unknown flags %s", Flags(mask)&^knownFlags)
	}
	*f = Flags(mask)
	return nil
}

// when returns f if the condition holds, and no flags otherwise.
func (f Flags) when(condition bool) Flags {
	if condition {
		return f
	}
	return 0
}
