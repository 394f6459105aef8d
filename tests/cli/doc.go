// Package cli tests the pwhist binary as its users run it.
package cli
