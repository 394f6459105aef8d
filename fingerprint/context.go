// Package fingerprint implements contract C3, blake2b-sum256-v1: a collection
// of records is summarized by their count and the sum, modulo 2^256, of their
// BLAKE2b-256 digests.
//
// Start with [NewContext], turn each record into a [State] with
// [Context.Contribution], and combine states with [State.Merge]. Partitions can
// be summed anywhere and merged later.
//
// Equal states are strong evidence against accidental change. They are no
// proof, and no defence against someone who crafts a collision: the sum has had
// no independent security review.
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint/record"
)

const (
	descriptor = "pipewhy.fingerprint\x00blake2b-sum256-v1\x00wire=1\x00record=c2-v1\x00" +
		"digest=32\x00sum=mod2^256\x00count=uint64\x00ordered=global-position"
	personalization = "PipeWhyRecordV1"
)

// AlgorithmID identifies the one algorithm that this package implements.
func AlgorithmID() ID { return sha256.Sum256([]byte(descriptor)) }

// A Context is everything besides the records that a fingerprint depends on.
// It never changes and is safe for concurrent use.
type Context struct {
	id      ID
	schema  ID
	profile record.Profile
	mode    Mode
	prefix  *accel.Prefix
}

// NewContext returns the context of records of one profile and schema. The
// caller vouches that schema covers the fields' names, types and rules.
func NewContext(p record.Profile, schema ID, m Mode) (*Context, error) {
	if p != record.Strict && p != record.Logical {
		return nil, fmt.Errorf("unknown profile code %d", uint8(p))
	}
	if !m.Valid() {
		return nil, fmt.Errorf("unknown mode code %d", uint8(m))
	}
	profile := p.ID()
	header := append([]byte(descriptor), 0)
	header = append(header, profile[:]...)
	header = append(header, schema[:]...)
	header = append(header, byte(m))
	return &Context{
		id:      sha256.Sum256(header),
		schema:  schema,
		profile: p,
		mode:    m,
		prefix:  accel.NewPrefix(personalization, header),
	}, nil
}

// ID identifies the algorithm, profile, schema and mode together.
func (c *Context) ID() ID { return c.id }

// Profile returns the profile that the context's records must have.
func (c *Context) Profile() record.Profile { return c.profile }

// Schema returns the schema identity.
func (c *Context) Schema() ID { return c.schema }

// Mode returns the ordering mode.
func (c *Context) Mode() Mode { return c.mode }

// Prefix returns the hash state that every record digest starts from, for
// hashing trusted records in batches. A message is the record's words, little
// endian; in ordered mode the record's position comes first, as one more word.
func (c *Context) Prefix() *accel.Prefix { return c.prefix }

// Contribution validates a record and returns the state that holds it alone.
// Position is its global offset in ordered mode, and NoStart in multiset mode.
func (c *Context) Contribution(position uint64, words []uint64) (State, error) {
	s, err := NewState(c, position, 1, Sum{})
	if err != nil {
		return State{}, err
	}
	if err := record.Validate(words, c.profile); err != nil {
		return State{}, fmt.Errorf("%w: %w", ErrRecord, err)
	}
	message := make([]byte, 0, 8*(len(words)+1))
	if c.mode == Ordered {
		message = binary.LittleEndian.AppendUint64(message, position)
	}
	for _, w := range words {
		message = binary.LittleEndian.AppendUint64(message, w)
	}
	s.sum = c.prefix.Digest(message)
	return s, nil
}
