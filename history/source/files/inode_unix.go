//go:build unix

package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func inodeOf(f *os.File) inode {
	var st unix.Stat_t
	if unix.Fstat(int(f.Fd()), &st) != nil {
		return inode{}
	}
	return inode{changed: st.Ctim.Nano(), links: uint64(st.Nlink)} //nolint:unconvert // its width depends on the system
}
