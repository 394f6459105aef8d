package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/parquet-go/parquet-go/format"
)

// Limits on one page, which is held whole.
const (
	maxPageBytes   = 1 << 30
	maxPageValues  = 1 << 27
	maxHeaderBytes = 128 << 20 // its statistics may hold four of the longest cells
)

// entryCost stands for what a cell takes beyond its stored bytes.
const entryCost = 16

// plainDictionary is what older writers call both halves of dictionary encoding.
const plainDictionary = format.PlainDictionary //nolint:staticcheck // deprecated only for writing

var errHeader = errors.New("a page's header is damaged")

// A page is a decoded data page. It never changes, so chunks share it.
type page struct {
	*lease
	n        int    // entries: values, nulls and empty lists
	rep, def []byte // for each entry, or nil where no level is above zero or below the most
	values   values
	dict     *dictionary // if set, indexes takes the place of values
	indexes  []uint32

	rows       int // that start in it
	longestRow int // in entries
	worstRow   int // an upper bound on what a row costs
}

// append appends the text of value i.
func (p *page) append(dst []byte, l *leaf, i int) ([]byte, error) {
	if p.dict == nil {
		return l.append(dst, p.values.at(i))
	}
	return p.dict.append(dst, l, p.indexes[i])
}

// present counts the entries from i up to j that have a value.
func (p *page) present(l *leaf, i, j int) int {
	if p.def == nil {
		return j - i
	}
	return bytes.Count(p.def[i:j], []byte{l.maxDef})
}

// A pageReader gives the pages of one leaf in one row group, in order. It takes
// those that were decoded ahead, and decodes the others itself.
type pageReader struct {
	decoder
	ahead *track // nil if there are none
	in    window
	dict  *dictionary

	memory               *budget
	pageBytes, dictBytes int64 // reserved for the last page and for the dictionary
}

func (r *pageReader) start(c *columnMetaData, ahead *track) {
	r.memory.retire(r.pageBytes + r.dictBytes)
	r.dropDictionary()
	*r = pageReader{decoder: newDecoder(r.leaf, c, r.codecs), ahead: ahead, memory: r.memory, in: r.in}
	r.in.seek(c)
}

func (r *pageReader) dropDictionary() {
	if r.dict != nil {
		r.dict.release()
		r.dict = nil
	}
}

func (r *pageReader) reserve(n int64) error {
	err := r.memory.reserve(n)
	if err == nil {
		r.pageBytes += n
	}
	return err
}

// next returns the next page that has entries, in place of the last.
func (r *pageReader) next() (*page, error) {
	for r.left > 0 {
		r.memory.retire(r.pageBytes)
		r.pageBytes = 0
		got, err := r.takeDecoded()
		if got == nil && err == nil {
			got, err = r.decodeNow()
		}
		if err != nil {
			return nil, err
		}
		switch {
		case got.dict != nil:
			r.dict = got.dict
			r.dictBytes = r.pageBytes // which outlast the page
			r.pageBytes = 0
		case got.page != nil:
			r.link(got.page)
			return got.page, nil
		default:
			got.release()
		}
	}
	return nil, errors.New("it has fewer rows than the footer says")
}

// takeDecoded returns nothing if the page was not decoded ahead.
func (r *pageReader) takeDecoded() (*decoded, error) {
	if r.ahead == nil {
		return nil, nil
	}
	r.memory.makeWay()
	next, err := r.ahead.take()
	if next == nil {
		r.ahead = nil
		return nil, err
	}
	r.in.pass(next.storedBytes)
	r.position = next.after
	return next.decoded, r.reserve(next.decoded.size)
}

func (r *pageReader) decodeNow() (*decoded, error) {
	stored, err := readPage(&r.in)
	if err != nil {
		return nil, err
	}
	r.in.skip(stored.size)
	memory := newLease(&r.memory.leased)
	reserve := func(n int64) error {
		if err := r.reserve(n); err != nil {
			return err
		}
		return memory.grow(n, math.MaxInt64)
	}
	if err := reserve(pageCost(r.leaf, stored.header)); err != nil {
		return nil, err
	}
	got, err := r.decode(stored, memory, reserve)
	if r.memory.tight() {
		r.in.shrink()
	}
	if err != nil {
		memory.release()
		return nil, err
	}
	if got.dict != nil {
		got.dict.spell(r.leaf, r.left, func(room int64) bool {
			return r.memory.held+room < r.memory.limit/4 && reserve(room) == nil
		})
	}
	return got, nil
}

// link gives a page the dictionary that it refers to.
func (r *pageReader) link(p *page) {
	longest := p.values.longest
	if p.indexes != nil {
		p.dict = r.dict
		p.needs = r.dict.share()
		longest = r.dict.longest
	}
	p.worstRow = p.longestRow * (longest + r.leaf.entryCost)
}

// A storedPage is a page as the file has it.
type storedPage struct {
	header *format.PageHeader
	body   []byte
	size   int // with the header
}

// A peeker shows what comes next in the file: n bytes, or all that are left.
type peeker interface {
	peek(n int) ([]byte, error)
}

// peekHeader returns the header that comes next, and its length.
func peekHeader(in peeker) (h *format.PageHeader, size int, err error) {
	for want := 1 << 10; ; want *= 8 {
		data, err := in.peek(want)
		if err != nil {
			return nil, 0, err
		}
		h = new(format.PageHeader)
		size, err = decodeThrift(data, h, len(data))
		if err == nil {
			break
		}
		if len(data) < want || want >= maxHeaderBytes {
			return nil, 0, errHeader
		}
	}
	if h.CompressedPageSize < 0 || h.UncompressedPageSize < 0 {
		return nil, 0, errHeader
	}
	if h.CompressedPageSize > maxPageBytes || h.UncompressedPageSize > maxPageBytes {
		return nil, 0, fmt.Errorf("a page is larger than the limit of %d MiB", maxPageBytes>>20)
	}
	return h, size, nil
}

// readPage returns the page that comes next, and does not pass it.
func readPage(in peeker) (storedPage, error) {
	h, headerSize, err := peekHeader(in)
	if err != nil {
		return storedPage{}, err
	}
	size := headerSize + int(h.CompressedPageSize)
	data, err := in.peek(size)
	if err != nil {
		return storedPage{}, err
	}
	if len(data) < size {
		return storedPage{}, errPageSize
	}
	return storedPage{header: h, body: data[headerSize:], size: size}, nil
}

func (s storedPage) check() error {
	if s.header.CRC != 0 && uint32(s.header.CRC) != crc32.ChecksumIEEE(s.body) {
		return errors.New("a page does not match its checksum")
	}
	return nil
}
