package transfer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"treecms/internal/fault"
	"treecms/internal/forest"
)

// ExportMarkdown writes a tree into a new or empty folder.
func ExportMarkdown(ctx context.Context, session *forest.Session, options ExportOptions, folder string) (ExportResult, error) {
	return intoFolder(folder, func(write sink) (ExportResult, error) { return export(ctx, session, options, write) })
}

// intoFolder lets fill make new files inside a folder, and nowhere else. If that fails, it takes them away again.
func intoFolder(folder string, fill func(sink) (ExportResult, error)) (result ExportResult, err error) {
	entries, err := os.ReadDir(folder)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		err = os.MkdirAll(folder, 0o750)
	} else if len(entries) > 0 {
		err = errors.New("it is not empty")
	}
	w := &folderWriter{made: map[string]bool{}, buffer: make([]byte, 64<<10)}
	if err == nil {
		w.root, err = os.OpenRoot(folder)
	}
	if err != nil {
		return result, fault.New(fault.Invalid, "cannot export into %s: %v", folder, err)
	}
	result, err = fill(w.write)
	if w.leave(); err != nil {
		for name := range w.made {
			_ = w.root.RemoveAll(name)
		}
	}
	if _ = w.root.Close(); err != nil && isNew {
		_ = os.Remove(folder)
	}
	return result, err
}

type folderWriter struct {
	root, current *os.Root
	dir           string
	made          map[string]bool // at the top
	buffer        []byte
}

func (w *folderWriter) leave() {
	if w.current != nil {
		_ = w.current.Close()
	}
	w.current = nil
}

func (w *folderWriter) write(name string, _ int64, content io.Reader) (err error) {
	if !fs.ValidPath(name) || name == "." {
		return fault.New(fault.Invalid, "%q is no path inside the folder", name)
	}
	top, _, _ := strings.Cut(name, "/")
	if dir := path.Dir(name); dir != w.dir || w.current == nil {
		w.leave()
		if w.dir, w.made[top], err = dir, true, w.root.MkdirAll(dir, 0o750); err == nil {
			w.current, err = w.root.OpenRoot(dir)
		}
		if err != nil {
			return err
		}
	}
	file, err := w.current.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if err != nil {
		return err
	}
	w.made[top] = true
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, w.buffer)
	return errors.Join(err, file.Close())
}
