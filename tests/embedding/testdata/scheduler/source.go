package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
)

// tickets is a source of the numbers up to its own.
type tickets int

func (tickets) Selection() []string { return nil }

func (n tickets) Discover(context.Context) (*source.Inventory, error) {
	open := func(context.Context, source.ReadOptions) (source.Reader, error) { return &dispenser{last: int(n)}, nil }
	return &source.Inventory{Datasets: []source.Dataset{{Name: "tickets", Open: open}}}, nil
}

type dispenser struct{ given, last int }

func (*dispenser) Header() source.Header {
	return source.Header{Columns: []record.Column{{Name: "number", Tag: record.Integer}}, Key: []string{"number"}}
}

func (d *dispenser) Next(context.Context) (source.Chunk, error) {
	if d.given == d.last {
		return nil, io.EOF
	}
	d.given++
	return ticket(d.given), nil
}

func (*dispenser) Version() string { return "" }
func (*dispenser) Close() error    { return nil }

type ticket int

func (t ticket) Decode(b *source.Batch) {
	b.AppendString(record.Integer, strconv.Itoa(int(t)))
	b.EndRow(int64(t))
}

func ownSource(ctx context.Context, store *history.Store) {
	for _, n := range []tickets{3, 5} {
		must(store.Capture(ctx, history.Request{Sources: []history.Source{{Name: "tickets", Source: n}}}))
	}
	changes := must(store.Drill(ctx, history.Artifact{Name: "tickets"}, history.Between{}, history.CompareOptions{}))
	defer changes.Close()
	fmt.Printf("own source: %s, %d added\n", changes.Status, changes.Counts[compare.Added])
}
