package store

import (
	"encoding/json"

	"github.com/pipewhy/pwhist/store/run"
)

// encode gives the form in which everything but runs is stored: JSON, compressed
// when it is long.
func encode[T any](v *T) ([]byte, error) {
	text, err := json.Marshal(v)
	how := run.Raw
	if len(text) > 1024 {
		how = run.Compressed
	}
	return run.AppendBytes(nil, text, how), err
}

func decode[T any](d *run.Decoder) (*T, error) {
	v := new(T)
	if err := json.Unmarshal(d.Bytes(), v); err != nil {
		return nil, corrupt("a record cannot be decoded: %v", err)
	}
	return v, nil
}

func getRecord[T any](t txn, p place, key []byte) (*T, error) {
	value, err := t.get(p, key)
	if value == nil {
		return nil, err
	}
	return decode[T](run.NewDecoder(value))
}

func needRecord[T any](t txn, p place, key []byte) (*T, error) {
	value, err := t.need(p, key)
	if err != nil {
		return nil, err
	}
	return decode[T](run.NewDecoder(value))
}

func unsealRecord[T any](p place, key, sealed []byte) (*T, error) {
	value, err := p.unseal(key, sealed)
	if err != nil {
		return nil, err
	}
	return decode[T](run.NewDecoder(value))
}

func putRecord[T any](t txn, p place, key []byte, v *T) error {
	value, err := encode(v)
	if err != nil {
		return err
	}
	return t.put(p, key, value)
}
