package models

import (
	"testing"
	"unsafe"
)

// A large system waits on memory, so it matters how many cache lines a request touches.
func TestRecordsFillWholeCacheLines(t *testing.T) {
	const line = 64
	for what, bytes := range map[string]uintptr{
		"a job": unsafe.Sizeof(job{}), "a job up to its root task": unsafe.Offsetof(job{}.root),
		"a call": unsafe.Sizeof(call{}), "an attempt": unsafe.Sizeof(attempt{}),
		"a connection": unsafe.Sizeof(conn{}), "an instance": unsafe.Sizeof(instance{}),
	} {
		if bytes%line != 0 {
			t.Errorf("%s takes %d bytes: pad it to a multiple of %d", what, bytes, line)
		}
	}
}
