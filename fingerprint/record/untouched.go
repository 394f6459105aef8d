package record

// ChecksMasks reports whether [Schema.CheckMasks] has anything to look at.
func (s *Schema) ChecksMasks() bool { return len(s.watched) > 0 }

// Normalizes reports whether [Schema.Normalize] may change or refuse any row.
func (s *Schema) Normalizes() bool { return len(s.steps) > 0 || s.missingAsNull }
