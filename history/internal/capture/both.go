package capture

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/ingest"
)

// Both is what was read of the two sides of a comparison, the old one first.
type Both struct {
	Found  [2]*Reading
	Paired Paired
}

// ReadBoth reads the two sides of a comparison. Whatever their rules say, every
// dataset retains the given level, and at value level keeps its values. Each of
// pairs names an old and a new dataset that belong together.
func ReadBoth(ctx context.Context, resources Resources, requests [2]*Request, retain compare.Level, pairs [][2]string) (both Both, err error) {
	pool, err := ingest.NewPool(resources.Backend, resources.Scratch.Budget())
	if err != nil {
		return both, err
	}
	defer func() { err = errors.Join(err, pool.Close()) }()
	var readers [2]*reader
	for i, q := range requests {
		readers[i] = &reader{ctx: ctx, Resources: resources, pool: pool, request: q, paired: true, wholeRow: !q.Ordered}
		defer readers[i].close()
		if err := readers[i].discover(); err != nil {
			return both, err
		}
		if len(readers[i].found.Unreached) > 0 {
			return both, errkind.Unreadable(readers[i].refusals)
		}
		both.Found[i] = &readers[i].found
	}
	both.Paired, err = pairDatasets(readers, pairs)
	if err != nil {
		return both, err
	}
	if err := cmp.Or(readers[0].prepareSide(retain), readers[1].prepareSide(retain)); err != nil {
		return both, err
	}
	if readers[0].hasOneDataset() && readers[1].hasOneDataset() {
		both.Paired = Paired{}
		pairUp(readers)
	}
	if err := readSides(readers); err != nil {
		return both, err
	}
	return both, checkSides(both.Found, requests)
}

func (r *reader) prepareSide(retain compare.Level) error {
	for _, t := range r.pending {
		t.rules.Resolution = retain
		t.rules.KeepValues = retain == compare.Value
	}
	return r.checkMatches()
}

// readSides reads each table of a database right beside its partner, so that either
// can lend its key: a database shows the key of only one table at a time.
func readSides(readers [2]*reader) error {
	for _, t := range readers[0].pending {
		if t.sharesKey() { // so a file cannot be read ahead of its turn
			t.small = false
			t.partner.small = false
		}
	}
	for _, t := range readers[0].pending {
		if !t.sharesKey() {
			if err := readers[0].read(t); err != nil {
				return err
			}
			continue
		}
		lendKey(readers, [2]*pendingTable{t, t.partner})
		if err := readers[0].read(t); err != nil {
			return err
		}
		if err := readers[1].read(t.partner); err != nil {
			return err
		}
	}
	if err := readers[0].readAll(); err != nil {
		return err
	}
	return readers[1].readAll()
}

func (t *pendingTable) sharesKey() bool {
	return t.partner != nil && (t.isTable() || t.partner.isTable())
}

// lendKey offers both sides the first key that the rules give, or else that the sources do.
func lendKey(readers [2]*reader, pair [2]*pendingTable) {
	key := pair[1].rules.Key
	if len(key) == 0 {
		key = pair[0].rules.Key
	}
	for side, t := range pair {
		if len(key) == 0 {
			key = readers[side].usableKey(t)
		}
	}
	pair[0].lentKey = key
	pair[1].lentKey = key
}

// usableKey is ownKey, unless the rules leave out one of its columns.
func (r *reader) usableKey(t *pendingTable) []string {
	key := r.ownKey(t)
	if len(key) == 0 {
		return nil
	}
	rules := r.request.RecordRules(t.rules)
	rules.Key = key
	if _, err := record.NewSchema(t.reader.Header().Columns, nil, rules); err != nil {
		return nil
	}
	return key
}

func checkSides(found [2]*Reading, requests [2]*Request) error {
	var usage Usage
	usage.Add(&found[0].Usage)
	usage.Add(&found[1].Usage)
	usage.Keyless = "" // records were asked for by default, not by the user
	if err := usage.Check(found[0].Listed && found[1].Listed); err != nil {
		return err
	}
	for i, q := range requests {
		if err := found[i].CountKeys(q.Mode()); err != nil {
			return err
		}
	}
	return cmp.Or(found[0].countCounterparts(found[1]), found[1].countCounterparts(found[0]))
}

// hasOneDataset is false for an incomplete list, whose only dataset need not be the only one.
func (r *reader) hasOneDataset() bool { return len(r.pending) == 1 && r.found.Listed }

// pairUp gives the only datasets of two sides one name and one key.
func pairUp(readers [2]*reader) {
	var key []string
	name := readers[1].pending[0].Label
	for _, r := range slices.Backward(readers[:]) {
		t := r.pending[0]
		t.Label = name
		t.Container = ""
		t.partner = nil
		r.found.Containers = nil
		if len(key) == 0 {
			key = t.rules.Key
		}
	}
	for _, r := range readers {
		if len(key) == 0 {
			key = r.ownKey(r.pending[0])
		}
	}
	for _, r := range readers {
		if t := r.pending[0]; len(t.rules.Key) == 0 {
			t.rules.Key = key
		}
	}
}

// ownKey returns the source's key under the names that it has after renaming,
// which are those that the other side knows.
func (r *reader) ownKey(t *pendingTable) (key []string) {
	r.open(t)
	if t.reader == nil {
		return nil
	}
	for _, name := range t.reader.Header().Key {
		key = append(key, cmp.Or(t.rules.Rename[name], name))
	}
	return key
}

// countCounterparts counts the other side's keys for the tables that were read in
// part, whose records are in doubt if those repeat.
func (r *Reading) countCounterparts(other *Reading) error {
	for _, t := range r.Tables {
		if t.Complete || t.Rows == nil {
			continue
		}
		i := slices.IndexFunc(other.Tables, func(o *Table) bool { return o.Label == t.Label && o.Rows != nil })
		if i < 0 {
			continue
		}
		if err := other.Tables[i].countKeys(); err != nil {
			return err
		}
	}
	return nil
}
