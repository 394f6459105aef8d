//go:build !linux

package servers

import "syscall"

func handOver(string) error { return nil }

func attributes() *syscall.SysProcAttr { return nil }
