// Package huge allocates long columns on large pages, where the system grants those only on request.
// Touching a column for the first time is then several times faster.
package huge

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const pageSize = 2 << 20

// Make is the built-in make.
func Make[T any](length, capacity int) []T {
	values := make([]T, length, capacity)
	if size := capacity * int(unsafe.Sizeof(*new(T))); size >= 2*pageSize {
		// This is only advice, so a refusal changes nothing.
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size), unix.MADV_HUGEPAGE)
	}
	return values
}
