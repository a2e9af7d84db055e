package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"treecms/internal/fault"
	"treecms/internal/forest"
)

// ExportMarkdown writes a tree into a new or empty folder.
func ExportMarkdown(ctx context.Context, session *forest.Session, options ExportOptions, folder string) (ExportResult, error) {
	return intoFolder(ctx, folder, func(write sink) (ExportResult, error) { return export(ctx, session, options, write) })
}

// intoFolder lets fill make new files inside a folder, and nowhere else. If that fails, it takes them away again.
func intoFolder(ctx context.Context, folder string, fill func(sink) (ExportResult, error)) (result ExportResult, err error) {
	entries, err := os.ReadDir(folder)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		err = os.MkdirAll(folder, 0o750)
	} else if len(entries) > 0 {
		err = errors.New("it is not empty")
	}
	w := &folderWriter{made: map[string]bool{}}
	if err == nil {
		w.root, err = os.OpenRoot(folder)
	}
	if err != nil {
		return result, fault.New(fault.Invalid, "cannot export into %s: %v", folder, err)
	}
	w.writers, w.writing = errgroup.WithContext(ctx)
	w.writers.SetLimit(fileWorkers())
	if result, err = fill(w.write); err == nil {
		w.flush()
	}
	if err = cmp.Or(w.writers.Wait(), err); err != nil {
		for name := range w.made {
			_ = w.root.RemoveAll(name)
		}
	}
	if _ = w.root.Close(); err != nil && isNew {
		_ = os.Remove(folder)
	}
	return result, err
}

// Small files of one folder are written together, while the next are made.
const (
	batchFiles = 256
	batchBytes = 1 << 20
)

type folderWriter struct {
	root    *os.Root
	made    map[string]bool // at the top
	writers *errgroup.Group
	writing context.Context

	dir   string // of the batch
	batch []newFile
	size  int64
}

type newFile struct {
	name    string
	content io.Reader
}

func (w *folderWriter) write(name string, size int64, content io.Reader) error {
	if !fs.ValidPath(name) || name == "." {
		return fault.New(fault.Invalid, "%q is no path inside the folder", name)
	}
	top, _, _ := strings.Cut(name, "/")
	w.made[top] = true
	if dir := path.Dir(name); dir != w.dir {
		w.flush()
		if err := w.root.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		w.dir = dir
	}
	if size < 0 || size > batchBytes {
		return w.create(w.dir, []newFile{{path.Base(name), content}})
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return err
	}
	w.batch = append(w.batch, newFile{path.Base(name), bytes.NewReader(data)})
	if w.size += size; len(w.batch) == batchFiles || w.size >= batchBytes {
		w.flush()
	}
	return w.writing.Err()
}

func (w *folderWriter) flush() {
	if dir, batch := w.dir, w.batch; len(batch) > 0 {
		w.writers.Go(func() error { return w.create(dir, batch) })
	}
	w.batch, w.size = nil, 0
}

func (w *folderWriter) create(dir string, files []newFile) error {
	folder, err := w.root.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, f := range files {
		file, err := folder.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unpolled, 0o640)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, f.content)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
