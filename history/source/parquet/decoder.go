package parquet

import (
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/format"
)

// A position is all that decoding a page needs to know of those before it. Their
// headers tell it, so pages can be decoded in any order.
type position struct {
	left int64 // entries
	// dictSize counts the values of the dictionary, if there has been one.
	dictSize int
	hasDict  bool
}

// pass moves on by a page. Whether its header is sound is for decoding to tell.
func (p *position) pass(h *format.PageHeader) {
	switch h.Type {
	case format.DictionaryPage:
		p.hasDict = true
		p.dictSize = int(h.DictionaryPageHeader.V.NumValues)
	case format.DataPage:
		p.left -= int64(h.DataPageHeader.V.NumValues)
	case format.DataPageV2:
		p.left -= int64(h.DataPageHeaderV2.V.NumValues)
	}
}

// A decoder decodes the pages of one leaf in one row group.
type decoder struct {
	position
	leaf   *leaf
	codec  format.CompressionCodec
	codecs *codecs
}

func newDecoder(l *leaf, c *columnMetaData, codecs *codecs) decoder {
	return decoder{position: position{left: c.NumValues}, leaf: l, codec: c.Codec, codecs: codecs}
}

// A decoded is what a stored page held: entries, a dictionary, or nothing of use.
type decoded struct {
	*lease
	page *page
	dict *dictionary
}

// decode decodes the next page into memory, for which [pageCost] has been reserved.
// It calls reserve before it takes more.
func (d *decoder) decode(stored storedPage, memory *lease, reserve func(int64) error) (*decoded, error) {
	err := stored.check()
	if err != nil {
		return nil, err
	}
	got := &decoded{lease: memory}
	p := pageDecoder{decoder: d, memory: memory, reserve: reserve, body: stored.body, size: int(stored.header.UncompressedPageSize)}
	switch h := stored.header; {
	case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
		got.dict, err = p.dictionary(&h.DictionaryPageHeader.V)
	case h.Type == format.DataPage && h.DataPageHeader.Valid:
		got.page, err = p.dataV1(&h.DataPageHeader.V)
	case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
		got.page, err = p.dataV2(&h.DataPageHeaderV2.V)
	case h.Type != format.IndexPage:
		err = errHeader
	}
	if err != nil {
		return nil, err
	}
	d.pass(stored.header)
	return got, nil
}

// A pageDecoder decodes one page.
type pageDecoder struct {
	*decoder
	memory  *lease
	reserve func(int64) error
	body    []byte
	size    int // uncompressed
}

func (d *pageDecoder) dictionary(h *format.DictionaryPageHeader) (*dictionary, error) {
	if d.hasDict || h.NumValues < 0 || h.Encoding != format.Plain && h.Encoding != plainDictionary {
		return nil, errHeader
	}
	data, err := d.codecs.decompress(d.codec, d.body, d.size, d.memory)
	if err != nil {
		return nil, err
	}
	dict := &dictionary{lease: d.memory, n: int(h.NumValues)}
	dict.values, err = decodeValues(d.leaf, format.Plain, data, dict.n, d.memory)
	return dict, err
}

// newPage returns nil for a page without entries.
func (d *pageDecoder) newPage(n int32) (*page, error) {
	if n < 0 || int64(n) > d.left || n > maxPageValues {
		return nil, errHeader
	}
	if n == 0 {
		return nil, nil
	}
	return &page{lease: d.memory, n: int(n)}, nil
}

func (d *pageDecoder) dataV1(h *format.DataPageHeader) (*page, error) {
	p, err := d.newPage(h.NumValues)
	if p == nil {
		return nil, err
	}
	data, err := d.codecs.decompress(d.codec, d.body, d.size, d.memory)
	if err != nil {
		return nil, err
	}
	p.rep, data, err = d.cutLevels(data, h.RepetitionLevelEncoding, d.leaf.maxRep, p.n)
	if err != nil {
		return nil, err
	}
	p.def, data, err = d.cutLevels(data, h.DefinitionLevelEncoding, d.leaf.maxDef, p.n)
	if err != nil {
		return nil, err
	}
	return p, d.fill(p, h.Encoding, data)
}

func (d *pageDecoder) dataV2(h *format.DataPageHeaderV2) (*page, error) {
	p, err := d.newPage(h.NumValues)
	if p == nil {
		return nil, err
	}
	reps := int(h.RepetitionLevelsByteLength)
	defs := int(h.DefinitionLevelsByteLength)
	if reps < 0 || defs < 0 || defs > min(len(d.body), d.size)-reps {
		return nil, errHeader
	}
	p.rep, err = d.levels(d.body[:reps], d.leaf.maxRep, p.n)
	if err != nil {
		return nil, err
	}
	p.def, err = d.levels(d.body[reps:reps+defs], d.leaf.maxDef, p.n)
	if err != nil {
		return nil, err
	}
	codec := d.codec
	if h.IsCompressed.Valid && !h.IsCompressed.V {
		codec = format.Uncompressed
	}
	data, err := d.codecs.decompress(codec, d.body[reps+defs:], d.size-reps-defs, d.memory)
	if err != nil {
		return nil, err
	}
	return p, d.fill(p, h.Encoding, data)
}

// fill gives p, which has its levels, its values.
func (d *pageDecoder) fill(p *page, encoding format.Encoding, data []byte) (err error) {
	p.measureRows()
	present := p.present(d.leaf, 0, p.n)
	if present == p.n {
		p.def = nil
	}
	if encoding == format.DeltaByteArray {
		if err := d.reserve(prefixBytes(data, present)); err != nil {
			return err
		}
	}
	if present == 0 || encoding != format.RLEDictionary && encoding != plainDictionary {
		p.values, err = decodeValues(d.leaf, encoding, data, present, d.memory)
		return err
	}
	if !d.hasDict || len(data) == 0 {
		return errValues
	}
	p.indexes = d.memory.numbers(present)
	return decodeRuns(p.indexes, data[1:], int(data[0]), uint64(d.dictSize))
}

func (p *page) measureRows() {
	p.longestRow = 1
	if p.rep == nil {
		p.rows = p.n
		return
	}
	run := 0
	for _, level := range p.rep {
		run++
		if level == 0 {
			run = 1
			p.rows++
		}
		p.longestRow = max(p.longestRow, run)
	}
}

// levels returns nil if the leaf has none, or if it is flat and has no null.
func (d *pageDecoder) levels(src []byte, most byte, n int) ([]byte, error) {
	if most == 0 || d.leaf.maxRep == 0 && repeatsOnly(src, most, n) {
		return nil, nil
	}
	levels := d.memory.bytes(n)
	return levels, decodeRuns(levels, src, bits.Len8(most), uint64(most)+1)
}

// cutLevels decodes the levels at the front of a version 1 page.
func (d *pageDecoder) cutLevels(data []byte, encoding format.Encoding, most byte, n int) (levels, rest []byte, err error) {
	switch size := (n*bits.Len8(most) + 7) / 8; {
	case most == 0:
		return nil, data, nil
	case encoding == format.RLE:
		levels, rest, err = cutPrefixed(data)
		if err == nil {
			levels, err = d.levels(levels, most, n)
		}
		return levels, rest, err
	case encoding == format.BitPacked && size <= len(data):
		levels, err = (&bitpacked.Encoding{BitWidth: bits.Len8(most)}).DecodeLevels(nil, data[:size])
		if err == nil && slices.Max(levels[:n]) > most {
			err = errValues
		}
		return levels[:n], data[size:], err
	}
	return nil, nil, errValues
}
