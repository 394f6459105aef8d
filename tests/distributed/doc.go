// Package distributed tests pwhist-worker as processes against real Temporal, MinIO
// and PostgreSQL servers, and measures how much of a capture cannot be shared out.
package distributed
