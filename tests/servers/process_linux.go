package servers

import (
	"os"
	"syscall"
)

// nobody is the user and group that servers run as in place of root, which
// PostgreSQL refuses.
const nobody = 65534

func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

// attributes also ends a server whose test binary dies without stopping it.
func attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attr
}
