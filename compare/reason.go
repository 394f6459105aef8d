package compare

// A Reason is the main cause of a status. Flags keep the other facts.
type Reason uint8

// The numbers are published and never change.
const (
	ReasonNone Reason = iota
	ReasonValueChanged
	ReasonPresenceAdded
	ReasonPresenceRemoved
	ReasonDiscoveryIncomplete
	ReasonNotCaptured
	ReasonReadError
	ReasonPartialRead
	ReasonNamespaceMismatch
	ReasonScopeMismatch
	ReasonAlgorithmUnsupported
	ReasonProfileMismatch
	ReasonSchemaMismatch
	ReasonModeMismatch
	ReasonOrderedOffsetMismatch
	ReasonParentChanged
	ReasonLevelChanged
	ReasonChildChanged
	ReasonChildUnknown
	ReasonChildIncomparable
	ReasonResolutionUnavailable
	ReasonContainerSame
	ReasonSelectionUnavailable
	ReasonProfileUnsupported
	ReasonCaptureIncomplete
)

var reasons = vocabulary[Reason]{"reason", []string{
	ReasonNone:                  "NONE",
	ReasonValueChanged:          "VALUE_CHANGED",
	ReasonPresenceAdded:         "PRESENCE_ADDED",
	ReasonPresenceRemoved:       "PRESENCE_REMOVED",
	ReasonDiscoveryIncomplete:   "DISCOVERY_INCOMPLETE",
	ReasonNotCaptured:           "NOT_CAPTURED",
	ReasonReadError:             "READ_ERROR",
	ReasonPartialRead:           "PARTIAL_READ",
	ReasonNamespaceMismatch:     "NAMESPACE_MISMATCH",
	ReasonScopeMismatch:         "SCOPE_MISMATCH",
	ReasonAlgorithmUnsupported:  "ALGORITHM_UNSUPPORTED",
	ReasonProfileMismatch:       "PROFILE_MISMATCH",
	ReasonSchemaMismatch:        "SCHEMA_MISMATCH",
	ReasonModeMismatch:          "MODE_MISMATCH",
	ReasonOrderedOffsetMismatch: "ORDERED_OFFSET_MISMATCH",
	ReasonParentChanged:         "PARENT_CHANGED",
	ReasonLevelChanged:          "LEVEL_CHANGED",
	ReasonChildChanged:          "CHILD_CHANGED",
	ReasonChildUnknown:          "CHILD_UNKNOWN",
	ReasonChildIncomparable:     "CHILD_INCOMPARABLE",
	ReasonResolutionUnavailable: "RESOLUTION_UNAVAILABLE",
	ReasonContainerSame:         "CONTAINER_SAME",
	ReasonSelectionUnavailable:  "SELECTION_UNAVAILABLE",
	ReasonProfileUnsupported:    "PROFILE_UNSUPPORTED",
	ReasonCaptureIncomplete:     "CAPTURE_INCOMPLETE",
}}

// ParseReason reads a name that String gives, and refuses any other.
func ParseReason(name string) (Reason, error) { return reasons.parse(name) }

// Valid reports whether this version knows the code.
func (r Reason) Valid() bool { return reasons.valid(r) }

func (r Reason) String() string { return reasons.name(r) }

// MarshalText gives the name, and refuses an unknown code.
func (r Reason) MarshalText() ([]byte, error) { return reasons.marshal(r) }

// UnmarshalText reads the name, and refuses an unknown one.
func (r *Reason) UnmarshalText(text []byte) error { return reasons.unmarshal(r, text) }
