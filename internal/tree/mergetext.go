package tree

import (
	"slices"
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
	edits := slices.Concat(lineEdits(base, mine), lineEdits(base, theirs))
	udiff.SortEdits(edits)
	edits = slices.Compact(edits)
	for i := 1; i < len(edits); i++ {
		if edits[i].Start <= edits[i-1].End {
			return "", false
		}
	}
	merged, err := udiff.Apply(base, edits)
	return merged, err == nil
}

// lineEdits returns one side's changes, no two of which touch.
func lineEdits(before, after string) []udiff.Edit {
	var edits []udiff.Edit
	for _, edit := range udiff.Lines(before, after) {
		if last := len(edits) - 1; last >= 0 && edits[last].End == edit.Start {
			edits[last].End, edits[last].New = edit.End, edits[last].New+edit.New
		} else {
			edits = append(edits, edit)
		}
	}
	return edits
}
