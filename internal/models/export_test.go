package models

import "github.com/radialine/radialine/internal/models/learn"

// FindAlgorithm exposes the registry to external tests.
func FindAlgorithm(name string) (learn.Algorithm, error) { return findAlgorithm(name) }
