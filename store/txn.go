package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/pipewhy/pwhist/store/run"
)

// A place is the path of a bucket: its names, each followed by a zero byte,
// which no name contains.
type place string

const (
	metaPlace       place = "meta\x00"
	catalogPlace    place = "catalog\x00"
	namespacesPlace place = "namespaces\x00"
)

func (p place) in(name string) place { return p + place(name) + "\x00" }

func (p place) String() string {
	return strings.ReplaceAll(strings.TrimSuffix(string(p), "\x00"), "\x00", "/")
}

// The buckets of a scope.
const (
	snapshotsBucket = "snapshots"
	objectsBucket   = "objects"
	internedBucket  = "interned"
	artifactsBucket = "artifacts"
	runsBucket      = "runs"
)

func scopePlace(namespace, scope string) place { return namespacesPlace.in(namespace).in(scope) }

func runName(n uint64) string { return fmt.Sprintf("%016x", n) }

func (p place) run(n uint64) place { return p.in(runsBucket).in(runName(n)) }

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// checksum covers where a value is as well as what it is, so that one that turns
// up under another key is not believed.
func (p place) checksum(key, value []byte) uint32 {
	where := binary.BigEndian.AppendUint32([]byte(p), uint32(len(key)))
	return run.Checksum(run.Checksum(0, append(where, key...)), value)
}

// seal appends a value and its checksum to dst.
func (p place) seal(dst, key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, value...), p.checksum(key, value))
}

func (p place) unseal(key, sealed []byte) ([]byte, error) {
	n := len(sealed) - 4
	if n < 0 || binary.LittleEndian.Uint32(sealed[n:]) != p.checksum(key, sealed[:n]) {
		return nil, corrupt("a value in %s fails its checksum", p)
	}
	return sealed[:n:n], nil
}

// contain turns a fault or panic inside bbolt, which is how it meets a damaged
// page, into an error.
func (s *Store) contain(wedges bool, f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			s.wedged.Store(s.wedged.Load() || wedges)
			err = corrupt("a page cannot be read (%v)", r)
		}
	}()
	return f()
}

// A txn is a bbolt transaction. What it returns is mapped memory, valid until it ends.
type txn struct {
	s  *Store
	tx *bolt.Tx
}

func (s *Store) view(f func(txn) error) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if s.wedged.Load() {
		return corrupt("a page could not be read")
	}
	return s.contain(false, func() error {
		return s.db.View(func(tx *bolt.Tx) error { return f(txn{s, tx}) })
	})
}

// update does not heed the context, since it also cleans up after cancellation.
func (s *Store) update(f func(txn) error) error {
	if s.wedged.Load() {
		return corrupt("a page could not be read")
	}
	if s.unwritable != nil {
		return mendable(s.unwritable)
	}
	err := s.contain(true, func() error {
		var inner error
		err := s.db.Update(func(tx *bolt.Tx) error {
			inner = f(txn{s, tx})
			return inner
		})
		if err != nil && inner == nil {
			return fmt.Errorf("write to the store: %w", err)
		}
		return err
	})
	if errors.Is(err, bolterrors.ErrIncompatibleValue) {
		err = corrupt("%v", err)
	}
	return mendable(err)
}

// mendable adds the way out to damage that stops a write.
func mendable(err error) error {
	if errors.Is(err, ErrCorrupt) {
		return fmt.Errorf("%w; run pwhist verify, forget the snapshots that it names, and compact", err)
	}
	return err
}

// mirror commits nothing, so that both of bbolt's meta pages lead to the last
// real commit. Damage to the newer would otherwise undo that commit in silence.
func (s *Store) mirror() error { return s.update(func(txn) error { return nil }) }

// commit is update for a change that users are told of.
func (s *Store) commit(f func(txn) error) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.opts.reached("committing")
	s.catalog = nil
	if err := s.update(f); err != nil {
		return err
	}
	s.opts.reached("committed")
	_ = s.mirror() // the change stands, whether or not it has its second copy
	return nil
}

// bucket returns the bucket at p, or nil.
func (t txn) bucket(p place) (*bolt.Bucket, error) { return t.descend(p, forReading, false) }

// guard checks the pages of b, which is at p, the first time that they are needed.
func (t txn) guard(b *bolt.Bucket, p place, r rigour) error {
	if done, ok := t.s.guarded.Load(p); ok && done.(rigour) >= r {
		return nil
	}
	var err error
	if root := uint64(b.Root()); root != 0 {
		w := t.walk(r)
		_, err = w.tree(root, nil, nil, 0)
		for _, name := range w.unusable {
			t.s.guarded.Store(p.in(name), unusable)
		}
	} else if r >= forWriting {
		err = t.s.contain(false, func() error { return t.guardInline(b, p) })
	}
	if err == nil {
		t.s.guarded.Store(p, r)
	}
	return err
}

// guardInline checks a bucket that is small enough to lie inside its parent's page.
func (t txn) guardInline(b *bolt.Bucket, p place) error {
	var last []byte
	room := t.s.pageSize
	return b.ForEach(func(key, sealed []byte) error {
		if room -= elementSize + len(key) + len(sealed); room < 0 || bytes.Compare(last, key) >= 0 || sealed == nil {
			return corrupt("%s is damaged", p)
		}
		last = key
		return nil
	})
}

func (t txn) descend(p place, r rigour, create bool) (*bolt.Bucket, error) {
	b := t.tx.Cursor().Bucket()
	for at := 0; ; {
		need := r
		if at < len(p) {
			need = max(r, forOpening)
		}
		if err := t.guard(b, p[:at], need); err != nil {
			return nil, err
		}
		if at == len(p) {
			return b, nil
		}
		name := []byte(p[at : at+strings.IndexByte(string(p[at:]), 0)])
		if done, _ := t.s.guarded.Load(p[:at+len(name)+1]); done == unusable {
			return nil, corrupt("%s is damaged", p[:at+len(name)+1])
		}
		child := b.Bucket(name)
		if child == nil && create {
			var err error
			if child, err = b.CreateBucket(name); err != nil {
				return nil, fmt.Errorf("create %s: %w", p, err)
			}
		}
		if child == nil {
			return nil, nil
		}
		b, at = child, at+len(name)+1
	}
}

// get returns the value at key, or nil.
func (t txn) get(p place, key []byte) ([]byte, error) {
	b, err := t.bucket(p)
	if b == nil {
		return nil, err
	}
	if sealed := b.Get(key); sealed != nil {
		return p.unseal(key, sealed)
	}
	return nil, nil
}

// need is get for a value that something refers to.
func (t txn) need(p place, key []byte) ([]byte, error) {
	value, err := t.get(p, key)
	if value == nil && err == nil {
		err = corrupt("a value is missing from %s", p)
	}
	return value, err
}

func (t txn) put(p place, key, value []byte) error {
	return t.putSealed(p, key, p.seal(nil, key, value))
}

func (t txn) putSealed(p place, key, sealed []byte) error {
	b, err := t.descend(p, forWriting, true)
	if err != nil {
		return err
	}
	b.FillPercent = 0.95 // keys mostly ascend, so half-full pages would stay so
	return b.Put(key, sealed)
}

func (t txn) delete(p place, key []byte) error {
	b, err := t.descend(p, forWriting, false)
	if b == nil {
		return err
	}
	return b.Delete(key)
}

// deleteBucket removes a bucket that has no buckets in it, if it is there.
func (t txn) deleteBucket(parent place, name string) error {
	if b, err := t.descend(parent.in(name), forWriting, false); b == nil {
		return err
	}
	b, err := t.bucket(parent)
	if err != nil {
		return err
	}
	return b.DeleteBucket([]byte(name))
}

// each visits the keys of a bucket from a given one, with their values still sealed.
func (t txn) each(p place, from string, visit func(key, sealed []byte) error) error {
	b, err := t.bucket(p)
	if b == nil {
		return err
	}
	c := b.Cursor()
	for key, sealed := c.Seek([]byte(from)); key != nil; key, sealed = c.Next() {
		if len(key) > bolt.MaxKeySize {
			return corrupt("a key in %s is too long", p)
		}
		if err := visit(key, sealed); err != nil {
			return err
		}
	}
	return nil
}

// names lists the keys of a bucket from a given one.
func (t txn) names(p place, from string) (names []string, err error) {
	err = t.each(p, from, func(key, _ []byte) error {
		if name := string(key); !strings.Contains(name, "\x00") {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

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
