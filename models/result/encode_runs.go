package result

import (
	"bufio"
	"bytes"
	"cmp"
	"runtime"
	"sync"

	"github.com/pileup-sim/pileup/models/spec"
)

// form is the JSON of a tree with gaps for the values. The runs of a variant share one.
type form struct {
	paths []spec.Path
	text  []byte
	gaps  []gap
}

type gap struct{ offset, leaf int }

func formOf(paths []spec.Path) (*form, error) {
	numbered := make(Tree, len(paths))
	for i, path := range paths {
		numbered[i] = Leaf{path, Value{Number: float64(i)}}
	}
	var text bytes.Buffer
	f, e := &form{paths: paths}, encoder{Writer: bufio.NewWriter(&text)}
	e.tree(numbered, 0, func(v Value) { f.gaps = append(f.gaps, gap{text.Len() + e.Buffered(), int(v.Number)}) })
	err := cmp.Or(e.err, e.Flush())
	f.text = text.Bytes()
	return f, err
}

func (f *form) fits(p PackedTree) bool {
	return f != nil && len(p.paths) == len(f.paths) && (len(p.paths) == 0 || &p.paths[0] == &f.paths[0])
}

func (e *encoder) fill(f *form, p PackedTree) {
	written := 0
	for _, gap := range f.gaps {
		_, _ = e.Write(f.text[written:gap.offset])
		e.value(p.value(gap.leaf))
		written = gap.offset
	}
	_, _ = e.Write(f.text[written:])
}

// runs writes a run on each line. They are most of a large result, so each core spells a share of them at a time.
func (e *encoder) runs(runs Runs, newline string) {
	const leavesAtOnce = 1 << 15
	shares := make([]struct {
		encoder
		text bytes.Buffer
	}, runtime.GOMAXPROCS(0))
	var f *form
	e.put("[")
	for next := 0; next < len(runs) && e.err == nil; {
		var spelling sync.WaitGroup
		for i := 0; i < len(shares) && next < len(runs); i++ {
			if !f.fits(runs[next]) {
				var err error
				f, err = formOf(runs[next].paths)
				e.err = cmp.Or(e.err, err)
			}
			share, form, first := &shares[i], f, next
			for next++; next < len(runs) && f.fits(runs[next]) && (next-first)*len(f.paths) < leavesAtOnce; {
				next++
			}
			own := runs[first:next]
			spelling.Go(func() {
				share.Writer = bufio.NewWriter(&share.text)
				for _, run := range own {
					share.separate(&first)
					share.put(newline + "  ")
					share.fill(form, run)
				}
				share.err = cmp.Or(share.err, share.Flush())
			})
		}
		spelling.Wait()
		for i := range shares {
			_, _ = shares[i].text.WriteTo(e.Writer)
			e.err = cmp.Or(e.err, shares[i].err)
		}
	}
	if len(runs) > 0 {
		e.put(newline)
	}
	e.put("]")
}
