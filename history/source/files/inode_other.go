//go:build !unix

package files

import "os"

func inodeOf(*os.File) inode { return inode{} }
