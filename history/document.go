package history

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/catalog"
	"github.com/pipewhy/pwhist/history/internal/errkind"
	"github.com/pipewhy/pwhist/history/internal/export"
	"github.com/pipewhy/pwhist/store"
)

// Export writes a snapshot as the JSON of a [compare.Document]. It has let go of
// the store before it writes anything.
func (s *Store) Export(ctx context.Context, w io.Writer, in Scope, ref Ref) (err error) {
	scratch := s.opts.scratch(ctx, captureShare)
	defer func() { err = errors.Join(err, scratch.Close()) }()
	var imported *compare.Document
	var captured *export.Snapshot
	err = s.locked(ctx, store.Read, func(db *store.Store) (err error) {
		var snap *store.Snapshot
		snap, imported, err = load(db, in, ref)
		if err == nil && imported == nil {
			captured, err = export.Gather(scratch, db, snap)
		}
		return err
	})
	if err != nil {
		return err
	}
	if captured != nil {
		return captured.Write(w)
	}
	text, err := imported.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

// documentFactor is the budget that importing a document takes, for each byte of its JSON.
const documentFactor = 6

// ReadDocument reads the JSON that [Store.Export] writes, for [Store.Import]. A
// document is held whole, so one that is too large is refused with [ErrMemory].
func (s *Store) ReadDocument(r io.Reader) (*compare.Document, error) {
	budget := s.opts.budget()
	most := budget.Bytes() / documentFactor
	size := fileSize(r)
	var text bytes.Buffer
	if size <= most {
		text.Grow(int(size) + bytes.MinRead)
		var err error
		size, err = text.ReadFrom(io.LimitReader(r, most+1))
		if err != nil {
			return nil, err
		}
		if size > most {
			// The rest is only measured, for the advice, and it may have no end.
			rest, _ := io.CopyN(io.Discard, r, 16*most)
			size += rest
		}
	}
	if err := budget.Require(documentFactor*size, "a document of %d MiB, which is held whole,", size>>20); err != nil {
		return nil, err
	}
	doc := new(compare.Document)
	if err := doc.UnmarshalJSON(text.Bytes()); err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	return doc, nil
}

// fileSize is zero for what is no regular file.
func fileSize(r io.Reader) int64 {
	file, ok := r.(fs.File)
	if !ok {
		return 0
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// ImportOptions replace parts of a document's context, where they are not zero.
type ImportOptions struct {
	ID, Namespace string
	// Time is the snapshot's place in history. The default is now.
	Time time.Time
}

// Import stores another producer's columns as a snapshot, under their own IDs.
// So a namespace holds either imported or captured snapshots. Importing the same
// document again changes nothing.
func (s *Store) Import(ctx context.Context, document *compare.Document, opts ImportOptions) (done *Captured, err error) {
	doc := *document
	doc.SnapshotID = cmp.Or(opts.ID, doc.SnapshotID)
	doc.Namespace = cmp.Or(opts.Namespace, doc.Namespace)
	text, err := doc.MarshalJSON() // which also validates it
	if err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	if err := catalog.CheckPlace(doc.SnapshotID, doc.Namespace, doc.Scope, opts.Time); err != nil {
		return nil, err
	}
	if opts.Time.IsZero() {
		opts.Time = time.Now()
	}
	p := &capture.Plan{ID: doc.SnapshotID, Namespace: doc.Namespace, Scope: doc.Scope, Settings: fmt.Sprintf("%x", sha256.Sum256(text))}
	err = s.locked(ctx, store.Create, func(db *store.Store) error {
		done, err = existing(db, p)
		if done != nil || err != nil {
			return err
		}
		m := &store.Manifest{Entry: store.Entry{Time: opts.Time.UnixNano()}, Settings: p.Settings}
		if err := db.Import(m, &doc); err != nil {
			return err
		}
		done = &Captured{Snapshot: describeManifest(m)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	done.Datasets = importedDatasets(&doc)
	return done, nil
}
