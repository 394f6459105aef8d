//go:build !linux

package files

import "os"

func onOwnDisk(*os.File) bool { return false }
