package compare

import "fmt"

// A Level is a node's rank in the hierarchy. Every level but Container is also
// a resolution: the finest level that was retained or is asked for.
type Level uint8

// The numbers are published and never change.
const (
	Container Level = iota // groups other nodes, and has no fingerprint
	Dataset
	Record
	Value
)

var levels = vocabulary[Level]{"level", []string{"container", "dataset", "record", "value"}}

// ParseLevel reads a name that String gives, and refuses any other.
func ParseLevel(name string) (Level, error) { return levels.parse(name) }

// Valid reports whether this version knows the code.
func (l Level) Valid() bool { return levels.valid(l) }

func (l Level) String() string { return levels.name(l) }

// MarshalText gives the name, and refuses an unknown code.
func (l Level) MarshalText() ([]byte, error) { return levels.marshal(l) }

// UnmarshalText reads the name, and refuses an unknown one.
func (l *Level) UnmarshalText(text []byte) error { return levels.unmarshal(l, text) }

func checkResolution(l Level) error {
	if l == Container || !l.Valid() {
		return fmt.Errorf("%s is not a resolution: want dataset, record or value", l)
	}
	return nil
}
