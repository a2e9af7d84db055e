package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"treecms/internal/fault"
	"treecms/store"
)

// The marker is written before any file of Pebble's, and read before Pebble may change one.
const (
	markerName  = "TREECMS"
	markerDraft = markerName + ".new"
	markerText  = "format %d\n"
)

// claim makes dir a store's folder if it is missing or empty, locks it, and returns its real path.
func claim(dir string) (string, *pebble.Lock, error) {
	// Pebble tells this process's own locks apart by path, so a folder must have only one.
	path, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", nil, unusable(dir, err)
	}
	marked, err := inspect(path)
	if err != nil {
		return "", nil, err
	}
	lock, err := pebble.LockDirectory(path, vfs.Default)
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return "", nil, unusable(dir, err)
	}
	if err != nil {
		return "", nil, fault.Wrap(err, fault.Unavailable, "the store in %s is in use by another process", dir)
	}
	if !marked {
		if err := mark(path); err != nil {
			return "", nil, unusable(dir, errors.Join(err, lock.Close()))
		}
	}
	return path, lock, nil
}

func unusable(dir string, err error) error {
	return fault.Wrap(err, fault.Unavailable, "cannot keep a store in %s", dir)
}

// inspect reports whether dir is a store already, and fails if it is neither a usable one nor empty.
func inspect(dir string) (marked bool, err error) {
	names, err := vfs.Default.List(dir)
	if err != nil {
		return false, unusable(dir, err)
	}
	if !slices.Contains(names, markerName) {
		if i := slices.IndexFunc(names, foreign); i >= 0 {
			return false, fault.New(fault.Invalid,
				"%s is not a TreeCMS store, and not empty (it holds %q): name a new or empty folder", dir, names[i])
		}
		return false, nil
	}

	text, err := os.ReadFile(filepath.Join(dir, markerName))
	if err != nil {
		return false, unusable(dir, err)
	}
	var format int
	if _, err := fmt.Sscanf(string(text), markerText, &format); err != nil {
		return false, fault.Wrap(err, fault.Corrupt, "the file %s in %s is damaged", markerName, dir)
	}
	if format > store.Format {
		return false, fault.New(fault.Invalid,
			"the store in %s has format %d, and this program reads up to %d: use a newer TreeCMS", dir, format, store.Format)
	}

	// Without its manifest Pebble would start afresh, and delete the tables as leftovers.
	hasManifest := slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "marker.manifest.") })
	hasData := slices.ContainsFunc(names, func(name string) bool {
		return slices.Contains([]string{".sst", ".blob", ".log"}, filepath.Ext(name))
	})
	if hasData && !hasManifest {
		return false, fault.New(fault.Corrupt, "the store in %s has lost its marker.manifest file: restore the whole folder", dir)
	}
	return true, nil
}

// foreign is false for what an unused folder may hold: hidden files, a new volume's lost+found, and
// the remains of an interrupted first start.
func foreign(name string) bool {
	return !strings.HasPrefix(name, ".") && name != "lost+found" && name != "LOCK" && name != markerDraft
}

func mark(dir string) error {
	draft := filepath.Join(dir, markerDraft)
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, markerText, store.Format)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(dir, markerName)); err != nil {
		return err
	}
	folder, err := vfs.Default.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
