package tree

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// mergeValue merges one attribute's JSON. Text of several lines merges line by line.
func mergeValue(base, mine, theirs string) (string, bool) {
	if value, ok := threeWay(base, mine, theirs); ok {
		return value, true
	}
	baseText, ok1 := Unquote(base)
	myText, ok2 := Unquote(mine)
	theirText, ok3 := Unquote(theirs)
	if !ok1 || !ok2 || !ok3 || !strings.Contains(baseText, "\n") {
		return "", false
	}
	text, ok := mergeLines(baseText, myText, theirText)
	return Quote(text), ok
}

// mergeLines applies both sides' changes. As in Git, changes to the same or to adjacent lines clash unless
// they are the same change.
func mergeLines(base, mine, theirs string) (string, bool) {
	myEdits, theirEdits := lineEdits(base, mine), lineEdits(base, theirs)
	edits := slices.Concat(myEdits, theirEdits)
	udiff.SortEdits(edits)
	edits = slices.Compact(edits)
	sameSide := func(i int) bool {
		return slices.ContainsFunc([][]udiff.Edit{myEdits, theirEdits}, func(side []udiff.Edit) bool {
			at := sort.Search(len(side), func(j int) bool { return side[j].Start >= edits[i].Start })
			return at > 0 && at < len(side) && side[at] == edits[i] && side[at-1] == edits[i-1]
		})
	}
	for i := 1; i < len(edits); i++ {
		if earliest(base, edits[i]) <= edits[i-1].End && !sameSide(i) {
			return "", false
		}
	}
	merged, err := udiff.Apply(base, edits)
	return merged, err == nil
}

// lineEdits returns one side's changes, no two of which touch. The library gives up on texts with many
// differences, so it is only shown the gaps between lines that are sure to correspond.
func lineEdits(before, after string) []udiff.Edit {
	var edits []udiff.Edit
	var done anchor
	for _, next := range append(anchors(before, after), anchor{len(before), len(after)}) {
		if old, now := before[done.before:next.before], after[done.after:next.after]; old != now {
			for _, edit := range udiff.Lines(old, now) {
				edit.Start, edit.End = edit.Start+done.before, edit.End+done.before
				edits = append(edits, edit)
			}
		}
		done = next
	}
	return settle(before, edits)
}

// settle joins edits that touch, and moves each insertion or deletion as far down as it means the same. Next to
// repeated lines, one change can be written in several ways, and both sides must write it alike.
func settle(base string, edits []udiff.Edit) (settled []udiff.Edit) {
	for i := 0; i < len(edits); i++ {
		edit := edits[i]
		for {
			if i+1 < len(edits) && edits[i+1].Start == edit.End {
				i++
				edit.End, edit.New = edits[i].End, edit.New+edits[i].New
				continue
			}
			line := base[edit.End : edit.End+strings.IndexByte(base[edit.End:], '\n')+1]
			if line == "" || edit.New != "" && edit.Start < edit.End || !strings.HasPrefix(edit.New+base[edit.Start:edit.End], line) {
				break
			}
			if edit.Start, edit.End = edit.Start+len(line), edit.End+len(line); edit.New != "" {
				edit.New = edit.New[len(line):] + line
			}
		}
		settled = append(settled, edit)
	}
	return settled
}

// earliest returns the first offset at which an edit could equally have been made.
func earliest(base string, edit udiff.Edit) int {
	moved, start := edit.New+base[edit.Start:edit.End], edit.Start
	if edit.New != "" && edit.Start < edit.End {
		return start
	}
	for back := 0; back < edit.Start && base[edit.Start-1-back] == moved[len(moved)-1-back%len(moved)]; back++ {
		if at := edit.Start - 1 - back; at == 0 || base[at-1] == '\n' {
			start = at
		}
	}
	return start
}

// anchor is where one line starts in two texts.
type anchor struct{ before, after int }

// anchors returns the longest run of lines that stand once in each text, and in the same order in both.
func anchors(before, after string) []anchor {
	unique := func(text string) map[string]int {
		offsets, offset := map[string]int{}, 0
		for line := range strings.Lines(text) {
			if _, twice := offsets[line]; twice {
				offsets[line] = -1
			} else {
				offsets[line] = offset
			}
			offset += len(line)
		}
		return offsets
	}
	type run struct {
		anchor
		earlier *run
	}
	var best []*run // for each length, the run that ends earliest in after
	old, now := unique(before), unique(after)
	for line := range strings.Lines(before) {
		if at, ok := now[line]; ok && at >= 0 && old[line] >= 0 {
			longer := &run{anchor: anchor{old[line], at}}
			length := sort.Search(len(best), func(i int) bool { return best[i].after > at })
			if length > 0 {
				longer.earlier = best[length-1]
			}
			if length == len(best) {
				best = append(best, nil)
			}
			best[length] = longer
		}
	}
	list := make([]anchor, len(best))
	for i := len(best) - 1; i >= 0; i-- {
		if list[i] = best[i].anchor; i > 0 {
			best[i-1] = best[i].earlier
		}
	}
	return list
}
