package servers

import (
	"os"
	"syscall"
)

func canDemote() bool { return os.Geteuid() == 0 }

// attributes also ends a server whose test binary dies without stopping it.
func attributes(demoted bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if demoted {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}
