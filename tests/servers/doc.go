// Package servers starts real servers for tests: on loopback, in temporary
// folders, and as an ordinary user when the tests run as root.
//
// A test whose server is not installed is skipped, with a message that says so.
// To start one server for a whole test binary, use [Shared].
package servers
