package compare

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A member is one name of a JSON object. Objects are read through a list of
// them because encoding/json lets a missing, null, repeated or misspelled name
// pass, and a default such as "no failures" could turn into a false SAME.
type member struct {
	name     string
	optional bool
	decode   func(*json.Decoder) error
	encode   func() ([]byte, error)
}

// required is a member that must be there and must not be null.
func required[T any](name string, target *T) member {
	return member{
		name:   name,
		encode: func() ([]byte, error) { return json.Marshal(*target) },
		decode: func(dec *json.Decoder) error {
			var v *T
			if err := dec.Decode(&v); err != nil {
				return err
			}
			if v == nil {
				return errors.New("it cannot be null")
			}
			*target = *v
			return nil
		},
	}
}

// nullable is a member that must be there, and is null for the zero value.
func nullable[T comparable](name string, target *T) member {
	return member{
		name:   name,
		decode: func(dec *json.Decoder) error { return dec.Decode(target) },
		encode: func() ([]byte, error) {
			if *target == *new(T) {
				return []byte("null"), nil
			}
			return json.Marshal(*target)
		},
	}
}

// optional is a member that may be missing or null.
func optional[T any](name string, target *T) member {
	m := required(name, target)
	m.decode = func(dec *json.Decoder) error { return dec.Decode(target) }
	return m.orMissing()
}

func (m member) orMissing() member {
	m.optional = true
	return m
}

func encodeMembers(members []member) ([]byte, error) {
	var out []byte
	separator := '{'
	for _, m := range members {
		value, err := m.encode()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		out = append(fmt.Appendf(out, "%c%q:", separator, m.name), value...)
		separator = ','
	}
	return append(out, '}'), nil
}

// unmarshalMembers reads data, which must hold one object and nothing else.
func unmarshalMembers(data []byte, members []member) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if err := decodeMembers(dec, members); err != nil {
		return err
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is more text after the object")
	}
	return nil
}

func decodeMembers(dec *json.Decoder, members []member) error {
	seen := make([]bool, len(members))
	err := decodeObject(dec, func(name string) error {
		i := slices.IndexFunc(members, func(m member) bool { return m.name == name })
		switch {
		case i < 0:
			return fmt.Errorf("unknown field %.40q", name)
		case seen[i]:
			return fmt.Errorf("%s is repeated", name)
		}
		seen[i] = true
		if err := members[i].decode(dec); err != nil {
			return fmt.Errorf("%s: %w", name, plainError(err))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, m := range members {
		if !seen[i] && !m.optional {
			return fmt.Errorf("%s is missing", m.name)
		}
	}
	return nil
}

// decodeObject calls value for each name of an object, to read what follows it.
func decodeObject(dec *json.Decoder, value func(name string) error) error {
	open, err := dec.Token()
	if err != nil {
		return err
	}
	if open != json.Delim('{') {
		return errors.New("want an object")
	}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string) // the decoder allows nothing else here
		if err := value(name); err != nil {
			return err
		}
	}
	_, err = dec.Token()
	return err
}

// plainError rewords a type error, which would otherwise speak of Go's types.
func plainError(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("a JSON %s is the wrong type here", wrong.Value)
	}
	return err
}
