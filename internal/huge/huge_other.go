//go:build !linux

package huge

// Make is the built-in make.
func Make[T any](length, capacity int) []T { return make([]T, length, capacity) }
