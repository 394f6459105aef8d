package store

import "hash/fnv"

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
