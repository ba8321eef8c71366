package sim

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Stream is one named source of randomness.
type Stream struct {
	rand.Rand
	source rand.PCG
	// ahead[left-1], and those before it, are exponential draws not yet used.
	left  uint
	ahead [16]float64
}

// NewStream derives a stream from a seed, the number of a run, the path of what
// draws from it and the purpose. Streams that differ in any of these are
// independent, so a draw for one purpose never shifts those of another.
func NewStream(seed uint64, run int, path, purpose string) *Stream {
	name := binary.LittleEndian.AppendUint64(nil, seed)
	name = binary.LittleEndian.AppendUint64(name, uint64(run))
	name = append(append(append(name, path...), 0), purpose...)
	digest := sha256.Sum256(name)
	s := &Stream{}
	s.source.Seed(binary.LittleEndian.Uint64(digest[:8]), binary.LittleEndian.Uint64(digest[8:]))
	s.Rand = *rand.New(&s.source)
	return s
}

// Exponential returns a draw of mean 1. Draws are made several at a time, which the processor overlaps.
func (s *Stream) Exponential() float64 {
	if s.left == 0 {
		s.drawAhead()
	}
	s.left--
	return s.ahead[s.left%16]
}

func (s *Stream) drawAhead() {
	s.left = uint(len(s.ahead))
	for i := len(s.ahead) - 1; i >= 0; i-- {
		s.ahead[i] = s.ExpFloat64()
	}
}

// Chance reports true with probability p. It draws nothing when p is 0 or 1.
func (s *Stream) Chance(p float64) bool {
	return p > 0 && (p >= 1 || s.Float64() < p)
}

// Mix scrambles a number, so that consecutive keys land far apart.
func Mix(x uint64) uint64 {
	x = (x + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>31) * 0x94d049bb133111eb
	return x ^ x>>29
}
