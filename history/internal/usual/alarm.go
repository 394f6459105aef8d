package usual

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// An Alarm is a measure that history makes unusual.
type Alarm struct {
	Measure
	// Observed is the measure's value. Low and High bound those that history has for a like step.
	Observed, Low, High float64
	// Of is the number of added rows, for a share.
	Of uint64
	// Score is 1 at the edge of what is allowed, and grows beyond it.
	Score float64
	// Steps is how many of the usual intervals the step spans.
	Steps int
}

// IsLow reports whether the alarm is for too little, and not too much.
func (a *Alarm) IsLow() bool { return a.Observed < a.Low }

type wording struct{ name, words string }

var kindWords = [...]wording{
	Activity:      {"activity", "added, removed or changed"},
	RowsGained:    {"rows_gained", "more than before"},
	RowsLost:      {"rows_lost", "fewer than before"},
	SchemaChanged: {"schema_changed", ""},
	Added:         {"added", "added"},
	Removed:       {"removed", "removed"},
	Changed:       {"changed", "changed"},
	Repeated:      {"repeated", "newly repeating a key"},
	ColumnChanged: {"column_changed", "changed"},
	Rise:          {"largest_rise", "grew"},
	Fall:          {"largest_fall", "shrank"},
	Largest:       {"largest_added", "the largest added value is at least"},
	Smallest:      {"smallest_added", "the smallest added value is about"},
	Typical:       {"typical_added", "the typical added value is"},
	Copies:        {"added_copies", "the same as another in all but the key"},
	AtLeast:       {"added_large", "at least"},
	Below:         {"added_small", "under"},
	InHour:        {"added_in_hour", ""},
	HasValue:      {"added_value", ""},
}

var moveWords = [moveKinds]wording{
	blanked:        {"became_blank", "became blank"},
	filled:         {"filled", "ceased to be blank"},
	zeroed:         {"became_zero", "became zero"},
	negated:        {"negated", "changed sign"},
	scaledUp:       {"scaled_up", "grew by a power of ten"},
	scaledDown:     {"scaled_down", "shrank by a power of ten"},
	leaptUp:        {"grew_eightfold", "grew eightfold or more"},
	leaptDown:      {"shrank_eightfold", "shrank eightfold or more"},
	becameWhole:    {"became_whole", "became a whole number"},
	lostDecimals:   {"lost_decimals", "lost decimals"},
	gainedDecimals: {"gained_decimals", "gained decimals"},
	respelled:      {"respelled", "changed only in spelling"},
	recased:        {"recased", "changed only in case"},
	respaced:       {"respaced", "changed only in the spaces around it"},
	shortened:      {"shortened", "lost its start or end"},
	lengthened:     {"lengthened", "gained a prefix or suffix"},
	zoneLater:      {"zone_later", "moved later, as by a time zone"},
	zoneEarlier:    {"zone_earlier", "moved earlier, as by a time zone"},
	retyped:        {"retyped", "changed between number, time and text"},
	sameShift:      {"same_difference", "moved by one and the same amount"},
	sameFactor:     {"same_factor", "moved by one and the same factor"},
}

var traitWords = [traitKinds]wording{
	isBlank:     {"added_blank", "blank"},
	isText:      {"added_text", "text"},
	isNumber:    {"added_number", "a number"},
	isTime:      {"added_time", "a date or time"},
	isZero:      {"added_zero", "zero"},
	isNegative:  {"added_negative", "negative"},
	isWhole:     {"added_whole", "a whole number"},
	isFraction:  {"added_fraction", "not a whole number"},
	isCoarse:    {"added_few_decimals", "a number with at most one decimal"},
	isFine:      {"added_many_decimals", "a number with three decimals or more"},
	isUpper:     {"added_upper_case", "in upper case"},
	IsLower:     {"added_lower_case", "in lower case"},
	isMixedCase: {"added_mixed_case", "in mixed case"},
	isPadded:    {"added_padded", "padded with spaces"},
	isNotASCII:  {"added_not_ascii", "not ASCII"},
	isDateOnly:  {"added_date_only", "a date with no time"},
	hasT:        {"added_time_with_t", "a time written with a T"},
	hasZone:     {"added_time_with_zone", "a time with a zone"},
}

func (m *Measure) wording() wording {
	switch m.Kind {
	case Moved:
		return moveWords[m.detail]
	case Trait:
		return traitWords[m.detail]
	default:
		return kindWords[m.Kind]
	}
}

// Name identifies the sort of measure to a program, as in "became_blank".
func (m *Measure) Name() string { return m.wording().name }

// String gives the measure, its value and its usual range.
func (a Alarm) String() string {
	over := ""
	if a.Steps > 1 && a.isCount() {
		over = fmt.Sprintf(" over %d steps", a.Steps)
	}
	switch {
	case a.Kind == SchemaChanged:
		return "the schema changed; usually it does not"
	case a.Kind == Activity && a.level() == Rows && a.Observed == 0:
		return "nothing changed" + over + "; usually something does"
	case a.Kind == Activity && a.level() == Rows:
		return "it changed; usually it does not"
	case a.Kind == Largest: // which is measured as the power of two above the value
		return "in " + a.Column + ", " + a.wording().words + " " + a.spell(a.Observed/2) + "; usually under " + a.spell(a.High)
	}
	usually := a.spell(a.Low)
	if high := a.spell(a.High); high != usually {
		usually += " to " + high
	}
	return a.what() + over + "; usually " + usually
}

func (a *Alarm) what() string {
	words := a.wording().words
	observed := a.spell(a.Observed)
	switch a.Kind {
	case RowsGained, RowsLost, Repeated:
		return plural(a.Observed, "row") + " " + words
	case Activity, Added, Removed, Changed:
		return plural(a.Observed, "key") + " " + words
	case ColumnChanged, Moved:
		return a.Column + " " + words + " for " + plural(a.Observed, "key")
	case Rise, Fall:
		return "a value of " + a.Column + " " + words + " by a factor of " + observed
	case Smallest, Typical:
		return "in " + a.Column + ", " + words + " " + observed
	case Copies:
		return observed + " of " + plural(float64(a.Of), "added row") + " are " + words
	case AtLeast, Below:
		words += " " + spellNumber(math.Exp2(float64(a.detail))) + " in size"
	case InHour:
		words = fmt.Sprintf("between %02d:00 and %02d:59", a.detail, a.detail)
	case HasValue:
		words = strconv.Quote(a.Value)
	default:
	}
	return a.Column + " is " + words + " in " + observed + " of " + plural(float64(a.Of), "added row")
}

func (a *Alarm) spell(x float64) string {
	if a.IsShare() {
		return spellNumber(100*x) + "%"
	}
	if a.isCount() {
		x = math.Round(x)
	}
	return spellNumber(x)
}

// spellNumber gives a whole number, or two digits of a small one.
func spellNumber(x float64) string {
	if x >= 10 {
		return humanize.Commaf(math.Round(x))
	}
	return strconv.FormatFloat(x, 'g', 2, 64)
}

func plural(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return spellNumber(n) + " " + noun
}
