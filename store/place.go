package store

import (
	"encoding/binary"
	"fmt"
	"strings"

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

// sealInPlace appends a value's checksum to it.
func (p place) sealInPlace(key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(value, p.checksum(key, value))
}

func (p place) unseal(key, sealed []byte) ([]byte, error) {
	willRead(sealed)
	n := len(sealed) - 4
	if n < 0 || binary.LittleEndian.Uint32(sealed[n:]) != p.checksum(key, sealed[:n]) {
		return nil, corrupt("a value in %s fails its checksum", p)
	}
	return sealed[:n:n], nil
}
