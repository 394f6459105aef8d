package parquet

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	maxFooterBytes = 512 << 20
	// footerGrowth allows for a footer both as it is stored and as it is decoded, in
	// which no element of a list takes more than elementBytes.
	footerGrowth = 3
	elementBytes = 160
)

type footer struct {
	fileMetaData
	start  int64
	digest string
}

func readFooter(file *io.SectionReader, opts source.ReadOptions, ticket *ahead.Ticket) (*footer, error) {
	var head [4]byte
	var tail [8]byte
	if file.Size() < int64(len(head)+len(tail)) {
		return nil, fmt.Errorf("at %d bytes it is too short to be a Parquet file", file.Size())
	}
	if err := readAt(file, tail[:], file.Size()-8); err != nil {
		return nil, err
	}
	if err := readAt(file, head[:], 0); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(head[:]) == encryptedMagic:
		return nil, errEncrypted()
	case string(head[:]) != magic:
		return nil, errors.New("it is not a Parquet file: it does not start with " + magic)
	case string(tail[4:]) != magic:
		return nil, errors.New("it has no Parquet footer: it was cut short, or is still being written")
	case size > file.Size()-12 || size > maxFooterBytes:
		return nil, fmt.Errorf("its footer is damaged: it cannot be %d bytes long", size)
	case size*footerGrowth > opts.Held():
		return nil, opts.TooLarge("its footer", size*footerGrowth)
	}
	if limit, early := ticket.Early(); early && size*footerGrowth > limit {
		return nil, ahead.ErrTooEarly
	}
	f, data := &footer{start: file.Size() - 8 - size}, make([]byte, size)
	if err := readAt(file, data, f.start); err != nil {
		return nil, err
	}
	if _, err := decodeThrift(data, &f.fileMetaData, int(opts.Held()/elementBytes)); err != nil {
		return nil, fmt.Errorf("its footer is damaged: %s", err.Error()) // its EOF is not ours
	}
	f.digest = fmt.Sprintf("%x", sha256.Sum256(data))
	return f, nil
}

func errEncrypted() error { return source.Refuse("encrypted Parquet files are not supported") }

// check holds the row groups to the schema and the file, and refuses the forms
// that cannot be read.
func (f *footer) check(leaves []*leaf) error {
	if f.EncryptionAlgorithm.Value != nil {
		return errEncrypted()
	}
	var rows int64
	for i, g := range f.RowGroups {
		if len(g.Columns) != len(leaves) || g.NumRows < 0 || g.NumRows > math.MaxInt64-rows {
			return fmt.Errorf("its footer is damaged: row group %d has %d columns and %d rows", i+1, len(g.Columns), g.NumRows)
		}
		rows += g.NumRows
		for j := range g.Columns {
			c := &g.Columns[j].MetaData
			switch start := c.firstPage(); {
			case g.Columns[j].FilePath != "":
				return source.Refuse("it only describes rows that are in other files; read their directory with --as-table")
			case c.Codec == format.LZO:
				return source.Refuse("LZO compression is not supported; write the file with snappy or zstd")
			case g.NumRows == 0 && c.NumValues == 0:
			case c.Type != leaves[j].physical || g.NumRows == 0 || c.NumValues < g.NumRows ||
				start < int64(len(magic)) || c.TotalCompressedSize < 0 || c.TotalCompressedSize > f.start-start:
				return fmt.Errorf("its footer is damaged at column %q of row group %d", leaves[j].path, i+1)
			}
		}
	}
	return nil
}

// A readError is a failure to get bytes, as opposed to damage in them.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func readAt(file io.ReaderAt, p []byte, off int64) error {
	n, err := file.ReadAt(p, off)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	}
	return readError{err}
}
