package servers

import (
	"context"
	"path/filepath"
	"strconv"
)

// Temporal is a running development server. It is driven only through the
// temporal program, so that other tests need not compile the SDK.
type Temporal struct {
	*process
	// Address is the host and port of the server's front end on loopback.
	Address string
}

// StartTemporal starts an empty server. The caller calls Stop.
func StartTemporal() (*Temporal, error) {
	program, err := find("temporal")
	if err != nil {
		return nil, err
	}
	p, err := newProcess("temporal", caller)
	if err != nil {
		return nil, err
	}
	cmd := p.command(program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(p.port))
	// Otherwise the server asks its makers for news of releases.
	cmd.Args = append(cmd.Args, "--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	cmd.Env = append(cmd.Env, "TEMPORAL_VERSION_CHECK_DISABLED=true")
	err = p.start(cmd, func(context.Context) error {
		return p.run(program, "operator", "namespace", "describe", "--address", p.addr(), "--namespace", "default", "--command-timeout", "10s")
	})
	if err != nil {
		p.Stop()
		return nil, err
	}
	return &Temporal{process: p, Address: p.addr()}, nil
}

// Env returns the settings that lead a Temporal client to this server and nowhere else.
func (s *Temporal) Env() []string {
	return []string{
		"TEMPORAL_ADDRESS=" + s.Address, "TEMPORAL_NAMESPACE=default",
		"TEMPORAL_CONFIG_FILE=" + filepath.Join(s.dir, "absent.toml"),
	}
}
