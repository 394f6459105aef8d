// Package servers starts real servers for tests, on loopback and in temporary
// folders. When the tests run as root, the databases run as an ordinary user.
//
// A test whose server is not installed, or is installed where that user cannot
// run it, is skipped, with a message that says so.
// To start one server for a whole test binary, use [Shared].
package servers
