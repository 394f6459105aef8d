package store

import (
	"bytes"
	"cmp"
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
)

// bbolt trusts its pages. A cycle among them overflows the stack, which Go cannot
// recover from, and rewriting a damaged page spreads the damage. So this file
// reads them first, with bounds.

const (
	pageHeaderSize   = 16
	elementSize      = 16
	bucketHeaderSize = 16

	branchPage   = 0x01
	leafPage     = 0x02
	metaPage     = 0x04
	freelistPage = 0x10
	bucketFlag   = 0x01

	// Past exactPages, a check that precedes ordinary work stops reading leaves, so
	// that it stays quick in a huge store.
	exactPages = 4096
	maxDepth   = 64
)

var native = binary.NativeEndian

// rigour is how closely pages are checked.
type rigour uint8

const (
	// unusable marks a bucket that must not be opened.
	unusable rigour = iota
	// forReading finds what bbolt would not return from.
	forReading
	// forOpening also finds the buckets within that are unusable.
	forOpening
	// forWriting also finds what it would copy, free or link wrongly.
	forWriting
	// throughout is forWriting without a limit, and for the buckets within too.
	throughout
)

type page struct {
	id           uint64
	flags, count uint16
	pages        uint64 // with its overflow
	// start is as much of the page as has been read.
	start []byte
}

// An element is a key of a page, with a child page or with a value, which follows the key.
type element struct {
	key, keySize, valueSize, child uint64
	flags                          uint32
}

// element returns the ith element, which must lie within p.start.
func (p *page) element(i int) element {
	at := pageHeaderSize + i*elementSize
	word := func(n int) uint64 { return uint64(native.Uint32(p.start[at+4*n:])) }
	if p.flags == branchPage {
		return element{key: uint64(at) + word(0), keySize: word(1), child: native.Uint64(p.start[at+8:])}
	}
	return element{flags: uint32(word(0)), key: uint64(at) + word(1), keySize: word(2), valueSize: word(3)}
}

func (p *page) tableEnd() uint64 { return pageHeaderSize + uint64(p.count)*elementSize }

// A pageWalk follows page trees and notices any page that is reached twice.
type pageWalk struct {
	txn
	rigour    rigour
	size, end uint64
	seen      map[uint64]bool
	// unusable names the buckets that bbolt would read past the end of.
	unusable []string
	// buffers has one for each level of the walk.
	buffers [maxDepth + 1][]byte
}

func (t txn) walk(r rigour) *pageWalk {
	size := uint64(t.s.pageSize)
	return &pageWalk{txn: t, rigour: r, size: size, end: uint64(t.tx.Size()) / size, seen: map[uint64]bool{}}
}

func (t txn) rootPage() uint64 { return uint64(t.tx.Cursor().Bucket().Root()) }

func (w *pageWalk) readInto(buf []byte, id, offset uint64) ([]byte, error) {
	if _, err := w.s.file.ReadAt(buf, int64(id*w.size+offset)); err != nil {
		return nil, corrupt("page %d cannot be read: %v", id, err)
	}
	return buf, nil
}

// read returns some of p, from the file if it has not been read yet.
func (w *pageWalk) read(p *page, offset, n uint64) ([]byte, error) {
	switch {
	case offset+n <= uint64(len(p.start)):
		return p.start[offset : offset+n], nil
	case offset+n > p.pages*w.size:
		return nil, corrupt("page %d runs past its end", p.id)
	}
	return w.readInto(make([]byte, n), p.id, offset)
}

func (w *pageWalk) claim(id uint64) error {
	if id < 2 || id >= w.end || w.seen[id] {
		return corrupt("page %d is out of range or used twice", id)
	}
	w.seen[id] = true
	return nil
}

// load reads the start of a page. It returns nil for one that bbolt refuses too.
func (w *pageWalk) load(id uint64, depth int) (*page, error) {
	if depth > maxDepth {
		return nil, corrupt("page %d lies too deep", id)
	}
	if w.buffers[depth] == nil {
		w.buffers[depth] = make([]byte, w.size)
	}
	b := w.buffers[depth]
	if w.rigour == forReading {
		b = b[:pageHeaderSize]
	}
	if _, err := w.readInto(b, id, 0); err != nil {
		return nil, err
	}
	p := &page{native.Uint64(b), native.Uint16(b[8:]), native.Uint16(b[10:]), 1 + uint64(native.Uint32(b[12:])), b}
	if p.id != id || p.flags != branchPage && p.flags != leafPage && p.flags != metaPage && p.flags != freelistPage {
		return nil, nil
	}
	p.pages = min(p.pages, w.end-id+1) // still too many, if it was
	return p, nil
}

// loadTable reads the elements of a page of a tree.
func (w *pageWalk) loadTable(p *page) (err error) {
	if p.flags != leafPage && (p.flags != branchPage || p.count == 0) {
		return damagedPage(p.id)
	}
	if p.tableEnd() > uint64(len(p.start)) {
		p.start, err = w.read(p, 0, p.tableEnd())
	}
	return err
}

func damagedPage(id uint64) error { return corrupt("page %d is damaged", id) }

// tree checks the pages from id down. Their keys start with first and stay below
// limit, where those are not nil.
func (w *pageWalk) tree(id uint64, first, limit []byte, depth int) (leaf bool, err error) {
	if err := w.claim(id); err != nil {
		return false, err
	}
	p, err := w.load(id, depth)
	switch {
	case err != nil:
		return false, err
	case p == nil && w.rigour < forWriting:
		return false, nil // only a read that needs this page can fail
	case p == nil:
		return false, damagedPage(id)
	case p.flags == leafPage && w.rigour == forReading:
		return true, nil
	}
	if err = w.loadTable(p); err == nil && w.rigour >= forWriting {
		err = cmp.Or(w.packing(p), w.order(p, first, limit))
	}
	leaves := false
	for i := 0; i < int(p.count) && err == nil; i++ {
		switch e := p.element(i); {
		case p.flags == leafPage:
			err = w.bucketAt(p, i, depth)
		case leaves && w.rigour < throughout && len(w.seen) > exactPages:
			err = w.claim(e.child)
		case w.rigour < forWriting:
			leaves, err = w.tree(e.child, nil, nil, depth+1)
		default:
			leaves, err = w.tree(e.child, w.key(p, i, nil), w.key(p, i+1, limit), depth+1)
		}
	}
	return p.flags == leafPage, err
}

// key returns the ith key of p, or else the given one.
func (w *pageWalk) key(p *page, i int, otherwise []byte) []byte {
	if i < int(p.count) && p.element(i).keySize <= bolt.MaxKeySize {
		if key, err := w.read(p, p.element(i).key, p.element(i).keySize); err == nil {
			return key
		}
	}
	return otherwise
}

// packedEnd returns where p's keys and values end, if they follow each other
// without a gap, as bbolt writes them.
func (p *page) packedEnd() (at uint64, ok bool) {
	at = p.tableEnd()
	for i := range int(p.count) {
		e := p.element(i)
		if e.key != at || e.flags > bucketFlag {
			return 0, false
		}
		at += e.keySize + e.valueSize
	}
	return at, true
}

// packing checks that p's keys and values fill the pages that it claims.
func (w *pageWalk) packing(p *page) error {
	if end, ok := p.packedEnd(); !ok || (end+w.size-1)/w.size != p.pages || p.id+p.pages > w.end {
		return damagedPage(p.id)
	}
	return w.claimOverflow(p)
}

// order checks p's keys. Among disordered ones, adding one can hide others.
func (w *pageWalk) order(p *page, first, limit []byte) error {
	var last []byte
	for i := range int(p.count) {
		key := w.key(p, i, nil)
		if bytes.Compare(last, key) >= 0 {
			return damagedPage(p.id)
		}
		last = key
	}
	if first != nil && !bytes.Equal(w.key(p, 0, nil), first) || limit != nil && bytes.Compare(last, limit) >= 0 {
		return corrupt("page %d is not the one that its parent names", p.id)
	}
	return nil
}

func (w *pageWalk) claimOverflow(p *page) (err error) {
	for i := uint64(1); w.rigour == throughout && i < p.pages && err == nil; i++ {
		err = w.claim(p.id + i)
	}
	return err
}

// bucketRoot returns the first page of the bucket at e, or zero if e is no bucket
// or a small one, which lies inside p.
func (w *pageWalk) bucketRoot(p *page, e element) (uint64, error) {
	if e.flags&bucketFlag == 0 {
		return 0, nil
	}
	header, err := w.read(p, e.key+e.keySize, bucketHeaderSize)
	if err != nil {
		return 0, err
	}
	return native.Uint64(header), nil
}

// bucketAt checks the ith element of a leaf, if it is a bucket.
func (w *pageWalk) bucketAt(p *page, i, depth int) error {
	e := p.element(i)
	if e.flags&bucketFlag == 0 {
		return nil
	}
	value, _ := w.read(p, e.key+e.keySize, min(e.valueSize, w.size))
	switch usable := usableBucket(value); {
	case w.rigour < throughout:
		if !usable {
			w.unusable = append(w.unusable, string(w.key(p, i, nil)))
		}
	case !usable:
		return damagedPage(p.id)
	case native.Uint64(value) != 0:
		_, err := w.tree(native.Uint64(value), nil, nil, depth+1)
		return err
	}
	return nil
}

// usableBucket reports whether value names a first page, or is a whole one.
func usableBucket(value []byte) bool {
	if len(value) < bucketHeaderSize+pageHeaderSize {
		return len(value) >= bucketHeaderSize && native.Uint64(value) != 0
	}
	b := value[bucketHeaderSize:]
	p := page{flags: native.Uint16(b[8:]), count: native.Uint16(b[10:]), start: b}
	if native.Uint64(value) != 0 {
		return true
	}
	if p.flags != leafPage || p.tableEnd() > uint64(len(b)) {
		return false
	}
	end, ok := p.packedEnd()
	return ok && end <= uint64(len(b))
}

// checkPages checks that every page is in one tree or free, and not both.
func (t txn) checkPages() error {
	w := t.walk(throughout)
	if _, err := w.tree(t.rootPage(), nil, nil, 0); err != nil {
		return err
	}
	if err := w.freelist(); err != nil {
		return err
	}
	if lost := w.end - 2 - uint64(len(w.seen)); lost > 0 {
		return corrupt("%d pages are neither used nor free", lost)
	}
	return nil
}
