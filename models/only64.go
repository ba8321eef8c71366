//go:build 386 || arm || mips || mipsle

package models

// Limits are 64-bit counts held in ints. Here they would be cut short and give wrong results, so the build fails.
var _ int = "pileup needs a 64-bit platform"
