package compare

// A Status is the answer for one row or for a whole comparison.
type Status uint8

// The numbers are published and never change.
const (
	Same Status = iota
	Changed
	Added
	Removed
	Unknown      // evidence is missing
	Incomparable // the two sides' evidence does not mean the same
)

var statuses = vocabulary[Status]{"status", []string{
	"SAME", "CHANGED", "ADDED", "REMOVED", "UNKNOWN", "INCOMPARABLE",
}}

// ParseStatus reads a name that String gives, and refuses any other.
func ParseStatus(name string) (Status, error) { return statuses.parse(name) }

// Valid reports whether this version knows the code.
func (s Status) Valid() bool { return statuses.valid(s) }

func (s Status) String() string { return statuses.name(s) }

// MarshalText gives the name, and refuses an unknown code.
func (s Status) MarshalText() ([]byte, error) { return statuses.marshal(s) }

// UnmarshalText reads the name, and refuses an unknown one.
func (s *Status) UnmarshalText(text []byte) error { return statuses.unmarshal(s, text) }
