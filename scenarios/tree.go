package scenarios

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/pileup-sim/pileup/models/spec"
)

type itemKind uint8

const (
	textItem itemKind = iota
	numberItem
	flagItem
	listItem
	tableItem
)

// item is a TOML value that knows where it was written. Once built it is never
// changed. The methods that only read take a nil item as an empty table.
type item struct {
	kind itemKind
	// text is a string's content, a number in decimal, or "true" or "false".
	text   string
	list   []*item
	keys   []string
	fields map[string]*item

	key, value span
	rank       rank
	// cleared is the rank of a `false` that stood here: nothing weaker may fill this table again.
	cleared rank
	// translated is set on a value that a profile gave.
	translated *translated
}

type translated struct{ profile, native string }

func newTable(at span) *item {
	return &item{kind: tableItem, fields: map[string]*item{}, key: at, value: at}
}

func (it *item) isTable() bool { return it != nil && it.kind == tableItem }

func (it *item) isFalse() bool { return it != nil && it.kind == flagItem && it.text == "false" }

// resetsToDefault reports whether the item is a `false` that may stand for "as if never set".
func (it *item) resetsToDefault() bool {
	return it.isFalse() && (it.cleared > 0 || it.rank.layer() > LayerFile)
}

// field returns the value of a key as written, `false` included, or nil.
func (it *item) field(key string) *item {
	if it == nil {
		return nil
	}
	return it.fields[key]
}

// get returns the value at a path, or nil if it is missing or removed.
func (it *item) get(path ...string) *item {
	for _, key := range path {
		it = it.child(key)
	}
	if it.isFalse() {
		return nil
	}
	return it
}

// count returns the count at a path, or 0 if there is none.
func (it *item) count(path ...string) spec.Count {
	count, _ := spec.ParseCount(it.textAt(path...))
	return count
}

// textAt returns the text at a path, or "" if there is none.
func (it *item) textAt(path ...string) string {
	if value := it.get(path...); value != nil {
		return value.text
	}
	return ""
}

// child returns a table's field or a list's element.
func (it *item) child(key string) *item {
	if it == nil || it.kind != listItem {
		return it.field(key)
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(it.list) {
		return it.list[i]
	}
	return nil
}

// nearest returns the item at a path or else the deepest on the way to it, and whether that is the one.
func (it *item) nearest(path spec.Path) (*item, bool) {
	for _, key := range path {
		next := it.child(key)
		if next == nil {
			return it, false
		}
		it = next
	}
	return it, true
}

// all yields a table's fields in the order in which they were written.
func (it *item) all() iter.Seq2[string, *item] {
	return func(yield func(string, *item) bool) {
		if it == nil {
			return
		}
		for _, key := range it.keys {
			if !yield(key, it.fields[key]) {
				return
			}
		}
	}
}

// names returns the keys that hold tables.
func (it *item) names() []string {
	var names []string
	for name, entry := range it.all() {
		if entry.isTable() {
			names = append(names, name)
		}
	}
	return names
}

// elements returns a list's elements. A lone value stands for a list of one.
func (it *item) elements() []*item {
	switch {
	case it == nil:
		return nil
	case it.kind == listItem:
		return it.list
	}
	return []*item{it}
}

func (it *item) equals(other *item) bool {
	if it == other {
		return true
	}
	if it.kind != other.kind || it.text != other.text || it.key != other.key || it.rank.layer() != other.rank.layer() ||
		!slices.Equal(it.keys, other.keys) || !slices.EqualFunc(it.list, other.list, (*item).equals) {
		return false
	}
	return !slices.ContainsFunc(it.keys, func(key string) bool { return !it.fields[key].equals(other.fields[key]) })
}

// leaves visits every value that is not a table, and every empty table.
func (it *item) leaves(path spec.Path, visit func(spec.Path, *item)) {
	if !it.isTable() || len(it.keys) == 0 {
		visit(path, it)
		return
	}
	for key, value := range it.all() {
		value.leaves(path.With(key), visit)
	}
}

// place is what a message about the item points at.
func (it *item) place() span {
	if it.kind == tableItem || it.kind == listItem {
		return it.key
	}
	return it.value
}

func (it *item) origin() Origin {
	origin := Origin{Position: it.key.position(), Layer: it.rank.layer()}
	if it.translated != nil {
		origin.Profile, origin.Native = it.translated.profile, it.translated.native
	}
	return origin
}

// String spells the item as TOML.
func (it *item) String() string {
	var parts []string
	switch it.kind {
	case textItem:
		return spec.Quote(it.text)
	case listItem:
		for _, element := range it.list {
			parts = append(parts, element.String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case tableItem:
		for key, value := range it.all() {
			parts = append(parts, " "+spec.Path{key}.TOML()+" = "+value.String())
		}
		if parts == nil {
			return "{}"
		}
		return "{" + strings.Join(parts, ",") + " }"
	}
	return it.text
}

// describe names the item in a message.
func (it *item) describe() string {
	switch it.kind {
	case textItem:
		return spec.Excerpt(it.text)
	case listItem:
		return "a list"
	case tableItem:
		return "a table"
	}
	return it.text
}
