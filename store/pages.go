package store

import (
	"encoding/binary"
	"hash/fnv"
)

// bbolt trusts its pages, and a cycle among them overflows the stack, which Go
// cannot recover from. So this file reads them first, with bounds.

const (
	pageHeaderSize = 16
	elementSize    = 16

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01

	// Past exactLeaves pages in one bucket, guard takes the siblings of a leaf to
	// be leaves, so that opening a huge bucket stays quick.
	exactLeaves = 4096
)

var native = binary.NativeEndian

type pageHeader struct {
	id           uint64
	flags, count uint16
	pages        uint64 // with its overflow
}

// A pageWalk follows page trees and notices any page that is reached twice.
type pageWalk struct {
	txn
	size, end uint64
	seen      map[uint64]bool
	// thorough also enters every leaf and the buckets in it.
	thorough bool
}

func (t txn) walk() *pageWalk {
	size := uint64(t.s.db.Info().PageSize)
	return &pageWalk{txn: t, size: size, end: uint64(t.tx.Size()) / size, seen: map[uint64]bool{}}
}

// guard checks that the pages under root form a tree.
func (t txn) guard(root uint64) error {
	_, err := t.walk().tree(root, 0)
	return err
}

func (w *pageWalk) read(page, offset, n uint64) ([]byte, error) {
	buf := make([]byte, n)
	if _, err := w.s.file.ReadAt(buf, int64(page*w.size+offset)); err != nil {
		return nil, corrupt("page %d cannot be read: %v", page, err)
	}
	return buf, nil
}

func (w *pageWalk) claim(id uint64) error {
	if id < 2 || id >= w.end || w.seen[id] {
		return corrupt("page %d is out of range or used twice", id)
	}
	w.seen[id] = true
	return nil
}

func (w *pageWalk) header(id uint64) (pageHeader, error) {
	if err := w.claim(id); err != nil {
		return pageHeader{}, err
	}
	b, err := w.read(id, 0, pageHeaderSize)
	if err != nil {
		return pageHeader{}, err
	}
	h := pageHeader{native.Uint64(b), native.Uint16(b[8:]), native.Uint16(b[10:]), 1 + uint64(native.Uint32(b[12:]))}
	if h.id != id || id+h.pages > w.end {
		return h, corrupt("page %d has a damaged header", id)
	}
	for i := uint64(1); w.thorough && i < h.pages && err == nil; i++ {
		err = w.claim(id + i)
	}
	return h, err
}

func (w *pageWalk) tree(id uint64, depth int) (leaf bool, err error) {
	if id == 0 && depth == 0 {
		return true, nil // a small bucket lies inside its parent's page
	}
	h, err := w.header(id)
	if err != nil {
		return false, err
	}
	leaf, length := h.flags == leafPage, uint64(h.count)*elementSize
	if !leaf && (h.flags != branchPage || h.count == 0) || pageHeaderSize+length > h.pages*w.size || depth > 64 {
		return false, corrupt("page %d has a damaged header", id)
	}
	if leaf && !w.thorough {
		return true, nil
	}
	elements, err := w.read(id, pageHeaderSize, length)
	leaves := false
	for at := uint64(0); at < length && err == nil; at += elementSize {
		switch e := elements[at:]; {
		case leaf:
			err = w.leafElement(h, at, e)
		case leaves && !w.thorough && len(w.seen) > exactLeaves:
			err = w.claim(native.Uint64(e[8:]))
		default:
			leaves, err = w.tree(native.Uint64(e[8:]), depth+1)
		}
	}
	return leaf, err
}

func (w *pageWalk) leafElement(h pageHeader, at uint64, e []byte) error {
	value := pageHeaderSize + at + uint64(native.Uint32(e[4:])) + uint64(native.Uint32(e[8:]))
	if value+uint64(native.Uint32(e[12:])) > h.pages*w.size {
		return corrupt("a value runs past the end of page %d", h.id)
	}
	if native.Uint32(e)&bucketFlag == 0 {
		return nil
	}
	root, err := w.read(h.id, value, 8)
	if err == nil {
		_, err = w.tree(native.Uint64(root), 0)
	}
	return err
}

// meta reads one of the two meta pages, and returns its freelist page and commit.
func (w *pageWalk) meta(n uint64) (freelist, txid uint64, ok bool) {
	b, err := w.read(n, pageHeaderSize, 64)
	if err != nil {
		return 0, 0, false
	}
	sum := fnv.New64a()
	sum.Write(b[:56])
	return native.Uint64(b[32:]), native.Uint64(b[48:]), sum.Sum64() == native.Uint64(b[56:])
}

// freelist checks the list of pages that the next write may overwrite.
func (w *pageWalk) freelist() error {
	id, txid, ok := w.meta(0)
	if !ok || txid != uint64(w.tx.ID()) {
		id, _, _ = w.meta(1)
	}
	h, err := w.header(id)
	if err != nil {
		return err
	}
	count, offset := uint64(h.count), uint64(pageHeaderSize)
	if count == 0xFFFF {
		b, err := w.read(id, offset, 8)
		if err != nil {
			return err
		}
		count, offset = native.Uint64(b), offset+8
	}
	if h.flags != freelistPage || count > (h.pages*w.size-offset)/8 {
		return corrupt("the list of free pages is damaged")
	}
	ids, err := w.read(id, offset, 8*count)
	for ; len(ids) > 0 && err == nil; ids = ids[8:] {
		err = w.claim(native.Uint64(ids))
	}
	return err
}

func (t txn) checkFreelist() error { return t.walk().freelist() }

// checkPages checks that every page is in one tree or free, and not both.
func (t txn) checkPages() error {
	w := t.walk()
	w.thorough = true
	if _, err := w.tree(uint64(t.tx.Cursor().Bucket().Root()), 0); err != nil {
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
