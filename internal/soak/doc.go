// Package soak tests the guarantees in docs/operations.md on real server processes and a real Postgres. Tests that
// wait for a lease or assert a time limit have the build tag soak, and run under `make soak`.
package soak
