package store

// A TableVersion says which version of a table with a log a dataset holds in full.
type TableVersion struct {
	Label   string `json:"label"`
	Version string `json:"version"`
	// Committed is when the version was, in milliseconds since 1970.
	Committed int64 `json:"committed,omitempty"`
	// Stamp is the source's own identity for the version's columns and files.
	Stamp string `json:"stamp,omitempty"`
	// Trusted counts the files that were not read, as an earlier snapshot had their rows.
	Trusted int `json:"trusted,omitempty"`
}

// TableVersion returns nil unless a dataset was read in full through a table's log.
func (m *Manifest) TableVersion(label string) *TableVersion {
	for i := range m.Tables {
		if m.Tables[i].Label == label {
			return &m.Tables[i]
		}
	}
	return nil
}
