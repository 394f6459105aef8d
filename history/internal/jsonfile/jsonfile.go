// Package jsonfile decodes the JSON files of other tools, as people save them.
package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes limits a manifest and an event, each of which is held in memory whole.
const maxBytes = 512 << 20

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)

// A Decoder reads JSON values, in UTF-8 or with a byte-order mark in UTF-16.
type Decoder struct {
	text io.LimitedReader
	json *json.Decoder
}

func NewDecoder(r io.Reader) *Decoder {
	d := new(Decoder)
	d.text.R = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	d.json = json.NewDecoder(&d.text)
	return d
}

// Next reads one value. It returns io.EOF if there is none.
func Next[T any](d *Decoder) (T, error) {
	var value T
	d.text.N = maxBytes
	err := d.json.Decode(&value)
	if err != nil && d.text.N == 0 {
		return value, errTooLarge
	}
	return value, Plainly(err)
}

// Plainly rewords the errors that speak of Go's types.
func Plainly(err error) error {
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if misfit.Field == "" {
			return fmt.Errorf("it is a JSON %s, not an object", misfit.Value)
		}
		return fmt.Errorf("its member %s cannot be a JSON %s", misfit.Field, misfit.Value)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut short")
	}
	return err
}
