// Package recipes runs the scripts, units and DAG of docs/examples as they are shipped.
package recipes
