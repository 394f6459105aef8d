package schema

import (
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// Applied says what the rules did to the values of a field. It is [record.Field.Rules] as data.
type Applied struct {
	Rounded, Coarsened, Trimmed, Folded bool
	// MaskID identifies the secret of a masked field, and is empty for any other.
	MaskID string
	// Type is the declared type. The logical profile does not record one.
	Type string
	// Other lists the remaining rules, as Field.Rules spells them.
	Other []string
}

// AppliedTo returns the rules that changed a field's values.
func AppliedTo(f record.Field) Applied {
	var a Applied
	for rest := f.Rules; rest != ""; {
		if declared, ok := strings.CutPrefix(rest, "type="); ok {
			a.Type = declared // it comes last, and its layout can hold anything
			break
		}
		var rule string
		rule, rest, _ = strings.Cut(rest, ", ")
		switch name, value, _ := strings.Cut(rule, "="); name {
		case "round":
			a.Rounded = true
		case "precision":
			a.Coarsened = true
		case "trim":
			a.Trimmed = true
		case "fold":
			a.Folded = true
		case "mask":
			a.MaskID = value
		default:
			a.Other = append(a.Other, rule)
		}
	}
	return a
}

// Alterations names the rules after which a value cannot be had again, such as
// "masked" and "rounded". A declared type only respells a value, and is not among them.
func (a Applied) Alterations() []string {
	var names []string
	for _, rule := range []struct {
		applied bool
		name    string
	}{{a.Rounded, "rounded"}, {a.Coarsened, "coarsened"}, {a.Trimmed, "trimmed"}, {a.Folded, "folded"}, {a.MaskID != "", "masked"}} {
		if rule.applied {
			names = append(names, rule.name)
		}
	}
	if len(a.Other) > 0 {
		names = append(names, "changed by "+strings.Join(a.Other, ", "))
	}
	return names
}
