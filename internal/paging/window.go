package paging

import (
	"slices"

	"treecms/internal/contenttype"
	"treecms/internal/fault"
	"treecms/internal/forest"
)

const defaultPage = 100

// Size returns how many items an argument such as first asks for.
func Size(argument string, size *int) (int, error) {
	switch {
	case size == nil:
		return defaultPage, nil
	case *size < 0:
		return 0, fault.New(fault.BadRequest, "%s cannot be negative", argument)
	case *size > forest.MaxPage:
		return 0, fault.New(fault.LimitExceeded, "%s is %d; the limit is %d items in a page", argument, *size, forest.MaxPage)
	default:
		return *size, nil
	}
}

// Cut takes a page from items that were read with a limit of size+1, and reports whether there are more.
func Cut[T any](items []T, size int) ([]T, bool) {
	return items[:min(size, len(items))], len(items) > size
}

// Window is the arguments of a connection.
type Window struct {
	First, Last   *int
	After, Before *string
}

// Keys returns the part of a list that holds the window's page and one more item.
func (w Window) Keys(c Cursors) (keys contenttype.Window, err error) {
	if w.First != nil && w.Last != nil {
		return keys, fault.New(fault.BadRequest, "give first or last, not both")
	}
	if keys.FromEnd = w.Last != nil; keys.FromEnd {
		keys.Limit, err = Size("last", w.Last)
	} else {
		keys.Limit, err = Size("first", w.First)
	}
	if err != nil {
		return keys, err
	}
	keys.Limit++
	if keys.After, err = c.Read(w.After); err != nil {
		return keys, err
	}
	keys.Before, err = c.Read(w.Before)
	return keys, err
}

// Trim turns what was read for Keys into the page, in the list's order, and reports on which side there was more.
func Trim[T any](items []T, keys contenttype.Window) (page []T, hasPrevious, hasNext bool) {
	page, more := Cut(items, keys.Limit-1)
	if keys.FromEnd {
		slices.Reverse(page)
	}
	return page, more && keys.FromEnd, more && !keys.FromEnd
}
