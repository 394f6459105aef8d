// Package findings measures how often explain names a planted fault. It has only
// tests. docs/accuracy.md gives the method and the figures.
package findings
