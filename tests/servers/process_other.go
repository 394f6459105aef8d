//go:build !linux

package servers

import "syscall"

func canDemote() bool { return false }

func attributes(bool) *syscall.SysProcAttr { return nil }
