package direct

import (
	"fmt"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/tests/expect"
)

type own struct{}

func (own) Decode(*source.Batch) {}

type wrapper struct {
	source.Chunk
	name      string
	columns   []Column
	needsRows bool
}

func (w *wrapper) Inner() (source.Chunk, []Column) {
	if w.needsRows {
		return nil, nil
	}
	return w.Chunk, w.columns
}

func (w *wrapper) Finish(b *source.Batch) { b.Origin += w.name }

func TestColumnsAndEffectsPassThroughWrappers(t *testing.T) {
	year := Column{From: Constant, Value: record.Value{Tag: record.Text, Data: []byte("2026")}}
	var chunk source.Chunk = &wrapper{Chunk: own{}, name: "a", columns: []Column{{From: 2}, year, {From: 0}}}
	chunk = &wrapper{Chunk: chunk, name: "b"}
	chunk = &wrapper{Chunk: chunk, name: "c", columns: []Column{{From: 1}, {From: Constant}, {From: 0}}}

	path := Reach(chunk)
	expect.Equal(t, path.Chunk, source.Chunk(own{}))
	expect.Equal(t, fmt.Sprint(path.Columns), fmt.Sprint([]Column{year, {From: Constant}, {From: 2}}))
	var b source.Batch
	path.Finish(&b)
	expect.Equal(t, b.Origin, "abc")
}

func TestAWrapperThatMaySeeRowsIsNotPassed(t *testing.T) {
	type foreign struct{ source.Chunk }
	for _, stop := range []source.Chunk{foreign{&wrapper{Chunk: own{}}}, &wrapper{Chunk: own{}, needsRows: true}} {
		expect.Equal(t, Reach(&wrapper{Chunk: stop}).Chunk, stop)
	}
}
