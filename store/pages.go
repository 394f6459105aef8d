package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/fnv"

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
	// forReading finds what bbolt would not return from.
	forReading rigour = iota + 1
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
	case w.rigour == forReading && (p == nil || p.flags == leafPage):
		return p != nil, nil // only a read that needs this page can fail
	case p == nil:
		return false, damagedPage(id)
	}
	if err = w.loadTable(p); err == nil && w.rigour >= forWriting {
		err = cmp.Or(w.packing(p), w.order(p, first, limit))
	}
	leaves := false
	for i := 0; i < int(p.count) && err == nil; i++ {
		switch e := p.element(i); {
		case p.flags == leafPage:
			if w.rigour == throughout {
				err = w.bucketAt(p, e, depth)
			}
		case leaves && w.rigour < throughout && len(w.seen) > exactPages:
			err = w.claim(e.child)
		case w.rigour == forReading:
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

// packing checks that keys and values follow each other without a gap and fill
// the pages that p claims, as bbolt writes them.
func (w *pageWalk) packing(p *page) error {
	at := p.tableEnd()
	for i := range int(p.count) {
		e := p.element(i)
		if e.key != at || e.flags > bucketFlag {
			return damagedPage(p.id)
		}
		at += e.keySize + e.valueSize
	}
	if (at+w.size-1)/w.size != p.pages || p.id+p.pages > w.end {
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

func (w *pageWalk) bucketAt(p *page, e element, depth int) error {
	root, err := w.bucketRoot(p, e)
	if root != 0 {
		_, err = w.tree(root, nil, nil, depth+1)
	}
	return err
}

// meta reads one of the two meta pages, and returns its freelist page and commit.
func (w *pageWalk) meta(n uint64) (freelist, txid uint64, ok bool) {
	b, err := w.readInto(make([]byte, 64), n, pageHeaderSize)
	if err != nil {
		return 0, 0, false
	}
	sum := fnv.New64a()
	sum.Write(b[:56])
	return native.Uint64(b[32:]), native.Uint64(b[48:]), sum.Sum64() == native.Uint64(b[56:])
}

// freelist claims the pages that the next write may overwrite.
func (w *pageWalk) freelist() error {
	id, txid, ok := w.meta(0)
	if !ok || txid != uint64(w.tx.ID()) {
		id, _, _ = w.meta(1)
	}
	damaged := corrupt("the list of free pages is damaged")
	if w.claim(id) != nil {
		return damaged
	}
	p, _ := w.load(id, 0)
	if p == nil || p.flags != freelistPage {
		return damaged
	}
	count, offset := uint64(p.count), uint64(pageHeaderSize)
	if count == 0xFFFF {
		count, offset = min(native.Uint64(p.start[offset:]), w.end), offset+8
	}
	ids, err := w.read(p, offset, 8*count)
	for ; len(ids) > 0 && err == nil; ids = ids[8:] {
		err = w.claim(native.Uint64(ids))
	}
	if err != nil || w.claimOverflow(p) != nil {
		return damaged
	}
	return nil
}

// checkFreelist checks that bbolt can load the list of free pages.
func (t txn) checkFreelist() error { return t.walk(throughout).freelist() }

// checkFreePages checks that no page on that list is in use, as far as exactPages
// reads can tell. Other damage is for those who need the pages that it is in.
func (t txn) checkFreePages() error {
	w := t.walk(throughout)
	if err := w.freelist(); err != nil {
		return err
	}
	for queue, reads := []uint64{t.rootPage()}, 0; len(queue) > 0 && reads < exactPages; queue, reads = queue[1:], reads+1 {
		p, _ := w.load(queue[0], 0)
		if p == nil || p.id >= w.end || w.loadTable(p) != nil {
			continue
		}
		for i := range p.pages {
			if w.seen[p.id+i] {
				return corrupt("page %d is both free and in use", p.id+i)
			}
		}
		for i := 0; i < int(p.count) && reads+len(queue) <= exactPages; i++ {
			e := p.element(i)
			if p.flags == leafPage {
				e.child, _ = w.bucketRoot(p, e)
			}
			if e.child != 0 {
				queue = append(queue, e.child)
			}
		}
	}
	return nil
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
