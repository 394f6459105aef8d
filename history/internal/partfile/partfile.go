// Package partfile has what history, which reads and writes part files, shares
// with package parts, which must never replace or remove any other file.
package partfile

// Magic is what a part file starts with.
const Magic = "pwhist part\n"
