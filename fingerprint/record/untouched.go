package record

import "slices"

// ChecksMasks reports whether [Schema.CheckMasks] has anything to look at.
func (s *Schema) ChecksMasks() bool { return len(s.watched) > 0 }

// Normalizes reports whether [Schema.Normalize] may change or refuse any row.
func (s *Schema) Normalizes() bool { return len(s.steps) > 0 || s.missingAsNull }

// KeepsComposedText reports whether [Schema.Normalize] leaves all text alone that
// is in NFC, as it does unless a selected column has a rule.
func (s *Schema) KeepsComposedText() bool {
	return !slices.ContainsFunc(s.steps, func(st step) bool { return st.Rule != Rule{} })
}
