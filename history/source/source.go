// Package source is the interface through which a capture discovers datasets
// and reads their rows. Each subpackage adapts one kind of source, and [Table]
// adapts rows that are already in memory.
//
// A source never hides what it could not read. A row that is lost is reported
// with [Batch.Fail], a dataset that breaks off with an error from its [Reader],
// and a listing that may be short with [Inventory.Failures]. No error, note or
// selection may hold a secret or the contents of a cell, which may be masked.
package source

import (
	"context"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A Source is one dataset, or a container of several.
type Source interface {
	// Selection lists whatever narrows what is read, such as patterns, row
	// filters and queries, as "kind=value". It becomes part of the scope, so
	// that a narrower selection never reads as REMOVED. It leaves out locations
	// and credentials, and is empty for one dataset that is read whole.
	Selection() []string

	// Discover lists the datasets. An error means that the source could not be
	// reached at all.
	Discover(ctx context.Context) (*Inventory, error)
}

// An Inventory is what a source holds at one moment. Its datasets are read one
// after another.
type Inventory struct {
	// Container is false for a source that is exactly one dataset, which then
	// takes the source's name.
	Container bool
	Datasets  []Dataset
	// Failures says why Datasets may be incomplete.
	Failures []error
	// Notes says what was left out on purpose.
	Notes []string
	// Close, if set, releases what the datasets share.
	Close func() error
}

// A Dataset is a table that can be opened.
type Dataset struct {
	// Name is unique and stable within a container: a relative path or a
	// table's name.
	Name string
	// Table is set for a table of a database, to its name without its schema.
	Table string
	Split Split
	// Log is set for a table that keeps its past versions. Open reads the current one.
	Log  Log
	Open func(ctx context.Context, opts ReadOptions) (Reader, error)
}

// Split says how several machines can share the reading of one dataset.
type Split uint8

const (
	// Whole datasets are read by one machine.
	Whole Split = iota
	// ByChunk datasets give the same chunks whenever the same data is read with
	// the same options, so each machine decodes only some of them.
	ByChunk
	// ByShare datasets give only the rows of [ReadOptions.Share]. Read without
	// a share, they too give the same chunks every time, if they are ordered.
	ByShare
)

// A Share is one of Count disjoint parts, from 0, that together hold every row.
// The zero value is the whole.
type Share struct{ Index, Count int }

// Owns reports whether the nth of several equal pieces of work belongs to s.
func (s Share) Owns(n int) bool { return s.Count <= 1 || n%s.Count == s.Index }

// ReadOptions tells a dataset how it will be read. The zero value is valid.
type ReadOptions struct {
	// ChunkBytes is the size to aim for in a decoded chunk. See [ReadOptions.Chunk].
	ChunkBytes int
	// Share is set only for a dataset that is split [ByShare].
	Share Share
	// Ordered asks for the rows in a defined order, where that costs extra.
	Ordered bool
	// TempDir is where to put temporary files. Empty means the system's default.
	TempDir string
	// Memory is the budget in bytes of the whole operation, of which a reader may
	// hold a part. See [ReadOptions.Held]. Zero means 512 MiB.
	Memory int64
	// Profile is the one that the rows will be read under. Under [record.Logical],
	// a table of many parts may unite columns whose types are of one family.
	Profile record.Profile
	// Since, for a dataset with a [Log], is the [Reader.Version] of an earlier read
	// whose result the caller has. The reader may then give only an [Increment].
	Since string
}

// heldFifths is the part of the memory budget that is a reader's.
const heldFifths = 2

// Held returns how many bytes a reader may hold at once, besides its chunks. Data
// that needs more is refused with [ReadOptions.TooLarge].
func (o ReadOptions) Held() int64 {
	if o.Memory <= 0 {
		o.Memory = 512 << 20
	}
	const least = 32 << 20 // so that a tiny budget does not refuse ordinary files
	return max(o.Memory/5*heldFifths, least)
}

// TooLarge returns the refusal of something that needs more bytes than
// [ReadOptions.Held]. It names a budget that would do.
func (o ReadOptions) TooLarge(what string, needs int64) error {
	const mib = 1 << 20
	enough := needs/heldFifths*5/mib + 2
	return Refuse("%s would take %d MiB of memory at once, and --memory leaves %d MiB for that; give --memory %dMiB or more",
		what, (needs+mib-1)/mib, o.Held()/mib, enough)
}

// Chunk returns ChunkBytes, or a size that stays in a processor's cache.
func (o ReadOptions) Chunk() int {
	if o.ChunkBytes > 0 {
		return o.ChunkBytes
	}
	return 256 << 10
}

// A Header describes an open dataset.
type Header struct {
	Columns []record.Column
	// Key is the source's own key, such as a primary key, if it has one.
	Key []string
	// Database is "postgres", "mysql" or "sqlite" if the rows come from one. A patch
	// is then in its dialect by default.
	Database string
	// Generated lists the columns that a database's table computes, and Identity
	// those that it numbers itself unless an INSERT overrides that.
	Generated, Identity []string
	// Opaque marks content that is not a table, to which no key or column rule
	// applies.
	Opaque bool
	// Ordered is true if the rows come in a defined order.
	Ordered bool
	// WellFormed vouches that every cell has a valid tag and that all text is
	// UTF-8, which a capture otherwise checks.
	WellFormed bool
	// Spelling lists the declared options that decide which value a cell spells,
	// such as "null=NA". They are part of a strict schema's identity.
	Spelling []string
	// Notes says what was detected or skipped on opening.
	Notes []string
	// Advice has the options that the notes name. See [Header.Advise].
	Advice []Advice
	// LooksLikeData says that the names of the columns may be the first row of a
	// file that has no header.
	LooksLikeData bool
	// Version is the one that is being read, if the dataset has a [Log].
	Version Version
	// Increment is set if the reader gives only the rows that came since [ReadOptions.Since].
	Increment *Increment
	// ColumnIDs has, by name, the numbers that the table's columns keep when they are
	// renamed. They mean the same wherever TableID is the same and not empty.
	ColumnIDs map[string]int32
	TableID   string
}

// A Reader cuts a dataset into chunks. Next is the serial part of a capture, so
// it leaves what work it can to [Chunk.Decode]. Its methods are never called
// at the same time, though not always from one goroutine.
type Reader interface {
	Header() Header
	// Next returns the next chunk, or io.EOF once it is certain that every row
	// was delivered. Any other error ends the dataset as read in part.
	Next(ctx context.Context) (Chunk, error)
	// Version identifies the data that was read, in a way that is the same on
	// every machine, so that shares of different data are not combined. It is
	// called after io.EOF, and may be empty for a dataset that is read Whole.
	Version() string
	// Close is called once no chunk is in use, whether or not all was read.
	Close() error
}

// A Chunk is a bounded piece of a dataset. Several are decoded at once, while
// Next is being called.
type Chunk interface {
	// Decode adds the chunk's rows to an empty batch, and is called at most
	// once. It may exchange b.Data for a buffer of its own, and then owns the
	// one that it took.
	Decode(b *Batch)
}
