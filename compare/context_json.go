package compare

import "encoding/json"

// A failureList is never null in JSON.
type failureList []string

func (f failureList) MarshalJSON() ([]byte, error) { return json.Marshal(append([]string{}, f...)) }

func (c *Context) members() []member {
	return []member{
		required("snapshot_id", &c.SnapshotID),
		required("namespace", &c.Namespace),
		required("source_version", &c.SourceVersion),
		required("scope", &c.Scope),
		required("algorithm_id", &c.AlgorithmID),
		required("profile_id", &c.ProfileID),
		required("schema_id", &c.SchemaID),
		required("mode", &c.Mode),
		required("retained_resolution", &c.Retained),
		required("discovery_complete", &c.DiscoveryComplete),
		required("failures", (*failureList)(&c.Failures)),
	}
}

// MarshalJSON writes the published form of a context.
func (c Context) MarshalJSON() ([]byte, error) { return encodeMembers(c.members()) }

// UnmarshalJSON refuses a field that is missing, null, repeated or unknown.
func (c *Context) UnmarshalJSON(data []byte) error {
	var read Context
	if err := unmarshalMembers(data, read.members()); err != nil {
		return err
	}
	*c = read
	return nil
}

func (d *DatasetContext) members() []member {
	return []member{
		required("artifact_id", (*decimal)(&d.ArtifactID)),
		nullable("schema_id", &d.SchemaID),
		nullable("key_id", &d.KeyID).orMissing(),
		optional("generation", (*decimal)(&d.Generation)),
		required("retained_resolution", &d.Retained),
		required("discovery_complete", &d.DiscoveryComplete),
		required("failures", (*failureList)(&d.Failures)),
	}
}

// MarshalJSON writes an identity that was not established as null.
func (d DatasetContext) MarshalJSON() ([]byte, error) { return encodeMembers(d.members()) }

// UnmarshalJSON is as strict as that of Context, but key_id and generation may
// be left out.
func (d *DatasetContext) UnmarshalJSON(data []byte) error {
	var read DatasetContext
	if err := unmarshalMembers(data, read.members()); err != nil {
		return err
	}
	*d = read
	return nil
}

// An inventory is the part of Tables that belongs to no dataset.
type inventory struct {
	complete bool
	failures []string
}

func (v *inventory) members() []member {
	return []member{
		required("discovery_complete", &v.complete),
		required("failures", (*failureList)(&v.failures)),
	}
}

func (v *inventory) MarshalJSON() ([]byte, error) { return encodeMembers(v.members()) }

func (v *inventory) UnmarshalJSON(data []byte) error { return unmarshalMembers(data, v.members()) }

// deriveInventory stands in for one that a document leaves out. The list of
// datasets is complete only if everything is, and a failure that no dataset
// claims counts against all of them.
func deriveInventory(c Context, datasets []DatasetContext) *inventory {
	claimed := make(map[string]int)
	for _, d := range datasets {
		for _, failure := range d.Failures {
			claimed[failure]++
		}
	}
	v := &inventory{complete: c.DiscoveryComplete}
	for _, failure := range c.Failures {
		claimed[failure]--
		if claimed[failure] < 0 {
			v.failures = append(v.failures, failure)
		}
	}
	return v
}
